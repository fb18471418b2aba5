#include "base/broadcast.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/fail.h"
#include "base/shape.h"

namespace weft {
namespace {

/// The length of the axis `back` places before the last, which is 1 where there is none.
int64_t fromEnd(const Shape& shape, int back) {
  return back < shape.rank() ? shape[shape.rank() - 1 - back] : 1;
}

}  // namespace

Shape broadcastShapes(std::string_view op, const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int back = 0; back < result.rank(); ++back) {
    const int64_t x = fromEnd(a, back);
    const int64_t y = fromEnd(b, back);
    if (x != y && x != 1 && y != 1) {
      fail(op, "shapes {} and {} do not broadcast: {} and {} differ on {}", a, b, x, y,
           back == 0 ? "the last axis" : fmt::format("axis -{}", back + 1));
    }
    result[result.rank() - 1 - back] = x == 1 ? y : x;
  }
  checkedSize(op, result);
  return result;
}

bool broadcastsTo(const Shape& from, const Shape& to) {
  for (int back = 0; back < from.rank(); ++back) {
    if (fromEnd(from, back) != 1 && fromEnd(from, back) != fromEnd(to, back)) return false;
  }
  return from.rank() <= to.rank();
}

Shape stretchedStrides(const Shape& from, int rank) {
  const Shape own = stridesOf(from);
  Shape strides;
  for (int axis = from.rank() - rank; axis < from.rank(); ++axis) {
    strides.append(axis < 0 || from[axis] == 1 ? 0 : own[axis]);
  }
  return strides;
}

Broadcast planBroadcast(const Shape& from, const Shape& to) {
  Broadcast steps;
  int64_t inner = 1;
  for (int back = 0; back < to.rank(); ++back) {
    const int64_t length = fromEnd(to, back);
    if (fromEnd(from, back) != length) {
      if (!steps.empty() && steps.back().run * steps.back().times == inner) {
        steps.back().times *= length;
      } else {
        steps.push_back({inner, length});
      }
    }
    inner *= length;
  }
  std::ranges::reverse(steps);
  return steps;
}

}  // namespace weft
