#include "backends/cpu/backend.h"
#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "ir/arrange/reshape.h"

namespace weft::cpu {
namespace {

Shape shapeWrittenIn(const HostBuffer& lengths) {
  Shape shape;
  withElementType<int32_t, int64_t>(lengths.dtype(), [&]<class T>(const T& /*type*/) {
    for (int64_t i = 0; i < lengths.size(); ++i) shape.append(lengths.data<T>()[i]);
  });
  if (std::ranges::any_of(shape, [](int64_t length) { return length < -1; })) {
    fail("broadcastArgs", "shape {} has a negative length other than -1", shape);
  }
  return shape;
}

/// These shapes belong to no tensor: a length may be unknown, and there is no limit on their size.
void broadcastWrittenShapes(const ir::TensorType& /*result*/, Inputs inputs, HostBuffer& output) {
  const Shape s0 = shapeWrittenIn(inputs[0].host());
  const Shape s1 = shapeWrittenIn(inputs[1].host());
  Shape result = s0.rank() >= s1.rank() ? s0 : s1;
  const Shape& shorter = s0.rank() >= s1.rank() ? s1 : s0;
  int axis = result.rank() - shorter.rank();
  for (const int64_t length : shorter) {
    int64_t& other = result[axis++];
    if (other == 1) other = length;
    if (length != other && length != 1) {
      fail("broadcastArgs", "shapes {} and {} do not broadcast: {} and {} differ", s0, s1, other,
           length);
    }
  }
  withElementType<int32_t, int64_t>(output.dtype(), [&]<class T>(const T& /*type*/) {
    std::ranges::copy(result, output.data<T>());
  });
}

}  // namespace

void registerBroadcastArgsKernel() { addKernel<ir::BroadcastArgs, broadcastWrittenShapes>(kName); }

}  // namespace weft::cpu
