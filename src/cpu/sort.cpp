#include "kernel/sort.h"

#include "base/threads.h"
#include "cpu/backend.h"
#include "cpu/order.h"
#include "cpu/totals.h"
#include "kernel/kernel_registry.h"

namespace weft::cpu {
namespace {

/// An element's key above the complement of its index. No two in a row are equal, and of equal
/// elements the first is the greatest.
using Contender = uint64_t;

int32_t indexOfContender(Contender contender) { return static_cast<int32_t>(~contender); }

/// Leaves a row's k greatest in `best`, in no order. It takes in whatever beats the kth so far, and
/// thins those out each time they have doubled, so that its time is linear in the row's length.
template <class T>
void selectGreatest(const T* row, int64_t length, int64_t k, std::vector<Contender>& best) {
  constexpr int64_t kBlock = 32;
  Contender bar = 0;
  const auto thinOut = [&] {
    std::nth_element(best.begin(), best.begin() + k - 1, best.end(), std::greater());
    best.resize(k);
    bar = best.back();
  };
  // Most blocks hold nothing above the bar, and this vectorises. A NaN counts as a maybe.
  const auto mayBeatBar = [&](const T* block) {
    const T kth = row[indexOfContender(bar)];
    int beaten = 0;
    for (int64_t i = 0; i < kBlock; ++i) beaten += static_cast<int>(block[i] <= kth);
    return beaten < kBlock;
  };
  best.clear();
  for (int64_t begin = 0; begin < length; begin += kBlock) {
    const int64_t end = std::min(length, begin + kBlock);
    if (bar != 0 && end - begin == kBlock && !mayBeatBar(row + begin)) continue;
    for (int64_t i = begin; i < end; ++i) {
      const Contender contender = Contender{sortKey(row[i])} << 32 | ~static_cast<uint32_t>(i);
      if (contender > bar) best.push_back(contender);
    }
    if (std::ssize(best) >= 2 * k) thinOut();
  }
  if (std::ssize(best) > k) thinOut();
}

Arrays topK(const kernel::TopK& top, const Arrays& inputs) {
  HostBuffer values(inputs[0].dtype(), top.shape.elements());
  HostBuffer indices(DType::int32, top.shape.elements());
  withRealElements(inputs[0].host(), [&]<class T>(const T* x) {
    if (top.k == 0) return;
    parallelFor(top.rows, top.length + 16 * top.k, [&](int64_t begin, int64_t end) {
      T* value = values.data<T>() + begin * top.k;
      int32_t* index = indices.data<int32_t>() + begin * top.k;
      std::vector<Contender> best;
      for (const T* row = x + begin * top.length; row < x + end * top.length; row += top.length) {
        selectGreatest(row, top.length, top.k, best);
        if (top.sorted) std::sort(best.begin(), best.end(), std::greater());
        for (const Contender contender : best) {
          *index++ = indexOfContender(contender);
          *value++ = row[indexOfContender(contender)];
        }
      }
    });
  });
  return {{top.shape, std::move(values)}, {top.shape, std::move(indices)}};
}

/// Bisects a row for several values in step and without branches, so that their loads overlap.
constexpr int64_t kSearchesInStep = 16;

template <class Entry, class Value>
void searchInStep(const kernel::SearchSorted& search, const Entry* row, const Value* values,
                  int64_t count, int32_t* out) {
  using Promoted = std::common_type_t<Entry, Value>;
  std::array<int64_t, kSearchesInStep> bounds;
  std::array<int64_t, kSearchesInStep> places{};
  for (int64_t i = 0; i < count; ++i) {
    bounds[i] = int64_t{sortKey(static_cast<Promoted>(values[i]))} + (search.right ? 1 : 0);
  }
  // Each answer is from its place to `open` past it.
  for (int64_t open = search.length; open > 0; open /= 2) {
    const int64_t leap = open - open / 2;
    for (int64_t i = 0; i < count; ++i) {
      const bool isBefore = sortKey(static_cast<Promoted>(row[places[i] + leap - 1])) < bounds[i];
      places[i] += leap * static_cast<int64_t>(isBefore);
    }
  }
  std::copy_n(places.begin(), count, out);
}

HostBuffer searchSorted(const kernel::SearchSorted& search, const Arrays& inputs) {
  HostBuffer result(DType::int32, search.shape.elements());
  auto* out = result.data<int32_t>();
  const auto steps = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(search.length)));
  parallelFor(result.size(), 4 * steps, [&](int64_t begin, int64_t end) {
    withRealElements(inputs[0].host(), [&](const auto* sequence) {
      withRealElements(inputs[1].host(), [&](const auto* values) {
        for (int64_t at = begin; at < end;) {
          const int64_t row = at / search.count;
          const int64_t stop = std::min({at + kSearchesInStep, (row + 1) * search.count, end});
          searchInStep(search, sequence + row * search.length, values + at, stop - at, out + at);
          at = stop;
        }
      });
    });
  });
  return result;
}

}  // namespace

void registerSortKernels() {
  addKernel<kernel::TopK>(kName, topK);
  addKernel<kernel::SearchSorted>(kName, searchSorted);
}

}  // namespace weft::cpu
