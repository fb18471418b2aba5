#pragma once

#include <weft/tensor.h>

#include <optional>

namespace weft::addon {

/// The tensors that one JavaScript thread holds, each under a small whole number.
class Handles {
 public:
  int32_t add(Tensor&& tensor);
  const Tensor& operator[](int64_t handle) const;
  void release(int32_t handle);

  /// Computes every tensor that is still deferred.
  void settle();

 private:
  void check(int64_t handle) const;

  struct Slot {
    std::optional<Tensor> tensor;
    bool isUnsettled = false;
  };

  std::vector<Slot> slots_;
  std::vector<int32_t> free_;
  std::vector<int32_t> unsettled_;  ///< Filled since `settle`, which needn't visit the rest.
};

}  // namespace weft::addon
