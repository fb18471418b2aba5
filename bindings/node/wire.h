// The Float64Array through which a kernel's arguments and results pass. Each object that crosses
// Node-API costs as much as a small kernel, so none does. js/core/wire.ts is the other end, and
// gives the layout.
#pragma once

#include <weft/kernel.h>

#include <forward_list>

#include "handles.h"

namespace weft::addon {

/// The handle of an optional input that was left out.
inline constexpr int64_t kAbsent = -1;

/// The dtype that has this place in `DType`.
DType dtypeAt(int64_t index);

/// What JavaScript takes a tensor to be.
struct TensorType {
  DType dtype;
  Shape shape;

  /// tfjs lets tensors of several shapes share their data, and its cpu backend those of two dtypes.
  Tensor view(const Tensor& held) const;
};

/// Reads the wire from its start. Reading past its end is an error.
class WireReader {
 public:
  explicit WireReader(std::span<const double> wire) : rest_(wire) {}

  int64_t integer();
  /// It is valid while this reader lives, and until `handles` changes.
  const Tensor& tensor(const Handles& handles);
  Tensors tensors(int64_t count, const Handles& handles);
  Attrs attrs();

  /// Passes over the inputs and attributes of a call. `pattern` gets all of it that decides the
  /// shapes of its results, and `handles` the rest.
  void skim(std::vector<double>& pattern, std::vector<int64_t>& handles);

 private:
  std::span<const double> take(int64_t count);
  std::span<const double> list() { return take(integer()); }
  std::string text();

  std::span<const double> rest_;
  std::forward_list<Tensor> made_;
};

/// How much of the wire these tensors take.
size_t wireLength(std::span<const Tensor> tensors);

/// Writes a result of these types to a wire that has room, with no values.
void writeTypes(std::span<const TensorType> types, std::span<const int32_t> handles,
                std::span<double> wire);

/// Moves these tensors into `handles`, and writes them as a result to a wire that has room.
void writeTensors(std::span<Tensor> tensors, Handles& handles, std::span<double> wire);

}  // namespace weft::addon
