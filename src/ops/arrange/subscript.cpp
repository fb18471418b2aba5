#include "ops/arrange/subscript.h"

#include "base/fail.h"
#include "eager/apply.h"
#include "ir/arrange/view.h"

namespace weft {

Tensor subscripted(const Tensor& x, std::span<const Subscript> subscripts) {
  using Kind = Subscript::Kind;
  if (subscripts.size() > size_t{2} * kMaxRank + 1) {
    fail("stridedSlice", "{} subscripts are more than any tensor takes", subscripts.size());
  }
  ir::StridedSlice op;
  op.strides.emplace();
  int64_t bit = 1;
  for (const auto& [kind, range] : subscripts) {
    op.begin.push_back(ir::boundedPosition(range.begin.value_or(0)));
    op.end.push_back(ir::boundedPosition(range.end.value_or(0)));
    op.strides->push_back(ir::boundedPosition(range.step));
    if (kind == Kind::ellipsis && op.ellipsisMask != 0) {
      fail("stridedSlice", "only one subscript may be an ellipsis");
    }
    if (kind == Kind::ellipsis) op.ellipsisMask |= bit;
    if (kind == Kind::newAxis) op.newAxisMask |= bit;
    if (kind == Kind::position) op.shrinkAxisMask |= bit;
    if (kind == Kind::range && !range.begin) op.beginMask |= bit;
    if (kind == Kind::range && !range.end) op.endMask |= bit;
    bit <<= 1;
  }
  return apply(op, std::span(&x, 1));
}

}  // namespace weft
