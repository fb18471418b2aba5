// Elements in memory that is not Weft's, as a shape and strides lay them out.
#pragma once

#include "eager/sharing/loan.h"
#include "ir/arrange/view.h"

namespace weft {

class StridedLayout {
 public:
  /// Strides count elements, and none means row-major order. Errors name `op`.
  StridedLayout(std::string_view op, const ir::TensorType& type, std::span<const int64_t> strides);

  /// Its offsets count from the first element.
  const ir::View& view() const { return view_; }

  /// The elements that lie before the first, as some do where a stride is negative.
  int64_t before() const { return before_; }

  /// The elements from the lowest to the highest, with the gaps between.
  int64_t extent() const { return extent_; }
  Bytes memoryAround(const void* first) const;

  /// A tensor of the memory that `owner` keeps alive, for as long as the `loan` lasts if there is
  /// one. Elements that are not in row-major order are gathered when they are first needed.
  Tensor tensorAt(const void* first, std::shared_ptr<const void> owner,
                  const std::shared_ptr<Loan>& loan = nullptr) const;

 private:
  ir::View view_;
  int64_t before_ = 0;
  int64_t extent_ = 0;
};

}  // namespace weft
