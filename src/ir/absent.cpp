#include "ir/absent.h"

namespace weft::ir {

const TensorType& absentType() {
  static const TensorType type{DType::float32, {0}};
  return type;
}

const Array& absentArray() {
  // It is never freed, since a static tensor's op may run after any destructor.
  static const auto* const array =
      new Array(absentType().shape, std::make_shared<HostBuffer>(absentType().dtype, 0));
  return *array;
}

}  // namespace weft::ir
