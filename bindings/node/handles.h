#pragma once

#include <weft/tensor.h>

#include <exception>

namespace weft::addon {

/// The tensors that one JavaScript thread holds, each under a small whole number. A tensor stays
/// where it is, so that another thread can fill it in.
class Handles {
 public:
  int32_t add(Tensor&& tensor);
  Tensor& operator[](int64_t handle) const;

  /// Ends a handle. `recycle` must follow, once no other thread uses its tensor.
  Tensor& retire(int32_t handle);
  void recycle(int32_t handle);

  /// From now on, asking for a tensor that was never filled in throws this.
  void blameMissing(const std::exception_ptr& error);

  /// Computes every tensor that is still deferred.
  void settle();

 private:
  void check(int64_t handle) const;

  struct Slot {
    std::unique_ptr<Tensor> tensor = std::make_unique<Tensor>();
    std::exception_ptr error;
    bool isHeld = false;
    bool isUnsettled = false;
  };

  std::vector<Slot> slots_;
  std::vector<int32_t> free_;
  std::vector<int32_t> unsettled_;  ///< Filled since `settle`, which needn't visit the rest.
};

}  // namespace weft::addon
