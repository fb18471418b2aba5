#include "ir/indexing/sort.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/kernels/order.h"
#include "backends/cpu/reduce/totals.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// An element's key above the complement of its index. No two in a row are equal, and of equal
/// elements the first is the greatest.
uint64_t rankKey(uint32_t key, uint32_t index) { return uint64_t{key} << 32 | ~index; }
std::array<uint64_t, 2> rankKey(uint64_t key, uint32_t index) { return {key, ~index}; }

int32_t indexOfKey(uint64_t key) { return static_cast<int32_t>(~key); }
int32_t indexOfKey(const std::array<uint64_t, 2>& key) { return indexOfKey(key[1]); }

/// Keeps the k greatest of the keys that it is given, in time linear in their number.
template <class T>
class TopSelector {
 public:
  using RankKey = decltype(rankKey(sortKey(T()), 0));

  explicit TopSelector(int64_t k) : k_(k), kept_(2 * k) {}

  void reset() {
    size_ = k_ <= kFew ? k_ : 0;
    std::fill_n(kept_.begin(), size_, RankKey());
    bar_ = {};
  }

  /// What a newcomer has to beat: the kth greatest when that was last worked out, or 0 before.
  RankKey bar() const { return bar_; }
  bool hasBar() const { return bar_ != RankKey(); }

  void add(RankKey key) {
    if (key <= bar_) return;
    if (k_ <= kFew) {
      for (RankKey& place : kept_.first(k_)) {
        const RankKey holder = place;
        place = std::max(holder, key);
        key = std::min(holder, key);
      }
      bar_ = kept_[k_ - 1];
    } else {
      kept_[size_++] = key;
      if (size_ == 2 * k_) thinOut();
    }
  }

  std::span<const RankKey> finish(bool sorted) {
    if (size_ > k_) thinOut();
    if (sorted && k_ > kFew) std::sort(kept_.begin(), kept_.begin() + k_, std::greater());
    return kept_.first(k_);
  }

 private:
  /// Up to this many are quickest kept in order. More pile up, and are halved as they double.
  static constexpr int64_t kFew = 16;

  void thinOut() {
    std::nth_element(kept_.begin(), kept_.begin() + k_ - 1, kept_.begin() + size_, std::greater());
    size_ = k_;
    bar_ = kept_[k_ - 1];
  }

  int64_t k_;
  RankKey bar_ = {};
  ScratchArray<RankKey> kept_;
  int64_t size_ = 0;
};

template <class T>
void enterRow(const T* row, int64_t length, TopSelector<T>& top) {
  constexpr int64_t kBlock = 32;
  // Most blocks hold nothing above the bar, and this vectorises. A NaN counts as a maybe.
  const auto mayBeatBar = [&](const T* block) {
    const T bar = row[indexOfKey(top.bar())];
    int beaten = 0;
    for (int64_t i = 0; i < kBlock; ++i) beaten += static_cast<int>(block[i] <= bar);
    return beaten < kBlock;
  };
  for (int64_t begin = 0; begin < length; begin += kBlock) {
    const int64_t end = std::min(length, begin + kBlock);
    if (top.hasBar() && end - begin == kBlock && !mayBeatBar(row + begin)) continue;
    for (int64_t i = begin; i < end; ++i) {
      top.add(rankKey(sortKey(row[i]), static_cast<uint32_t>(i)));
    }
  }
}

void topK(const ir::TopK::Plan& top, Inputs inputs, Outputs outputs) {
  withRealElements(inputs[0].host(), [&]<class T>(const T* x) {
    if (top.k == 0) return;
    parallelFor(top.rows, top.length + 16 * top.k, [&](int64_t begin, int64_t end) {
      T* value = outputs[0]->data<T>() + begin * top.k;
      int32_t* index = outputs[1]->data<int32_t>() + begin * top.k;
      TopSelector<T> best(top.k);
      for (const T* row = x + begin * top.length; row < x + end * top.length; row += top.length) {
        best.reset();
        enterRow(row, top.length, best);
        for (const auto key : best.finish(top.sorted)) {
          *index++ = indexOfKey(key);
          *value++ = row[indexOfKey(key)];
        }
      }
    });
  });
}

/// A comparison that doesn't round an integer when it meets a float.
template <class Compare>
struct Exactly {
  template <class A, class B>
  bool operator()(A a, B b) const {
    if constexpr (std::integral<A> != std::integral<B>) {
      const auto x = static_cast<double>(a);
      const auto y = static_cast<double>(b);
      if (x != y || !(std::same_as<A, int64_t> || std::same_as<B, int64_t>)) return Compare()(x, y);
      if (x == 0x1p63) return std::integral<A>;  // Every int64 is below that.
      return Compare()(static_cast<int64_t>(a), static_cast<int64_t>(b));
    } else {
      return Compare()(a, b);
    }
  }
};

constexpr int64_t kSearchesInStep = 16;

/// Bisects a row for a few values in step and without branches, so that their loads overlap.
template <class Entry, class Value, class IsBefore>
void bisectInStep(std::span<const Entry> row, std::span<const Value> values, IsBefore isBefore,
                  int32_t* out) {
  std::array<int64_t, kSearchesInStep> places{};
  // Each answer is from its place to `open` past it.
  for (int64_t open = std::ssize(row); open > 0; open /= 2) {
    const int64_t leap = open - open / 2;
    const Entry* probes = row.data() + leap - 1;
    for (size_t i = 0; i < values.size(); ++i) {
      places[i] += leap * static_cast<int64_t>(isBefore(probes[places[i]], values[i]));
    }
  }
  std::copy_n(places.begin(), values.size(), out);
}

template <class Entry, class Value>
void searchInStep(std::span<const Entry> row, std::span<const Value> values, bool right,
                  int32_t* out) {
  if (right) {
    bisectInStep(row, values, Exactly<std::less_equal<>>(), out);
  } else {
    bisectInStep(row, values, Exactly<std::less<>>(), out);
  }
  // Plain comparisons are right about a NaN in the row, but not about one that is looked for.
  const auto isBeforeNaN = [right](Entry entry, Value) { return right || !std::isnan(entry); };
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) bisectInStep(row, values.subspan(i, 1), isBeforeNaN, out + i);
  }
}

void searchSorted(const ir::SearchSorted::Plan& search, Inputs inputs, HostBuffer& result) {
  auto* out = result.data<int32_t>();
  const auto steps = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(search.length)));
  parallelFor(result.size(), 4 * steps, [&](int64_t begin, int64_t end) {
    withRealElements(inputs[0].host(), [&](const auto* sequence) {
      withRealElements(inputs[1].host(), [&](const auto* values) {
        for (int64_t at = begin; at < end;) {
          const int64_t row = at / search.count;
          const int64_t stop = std::min({at + kSearchesInStep, (row + 1) * search.count, end});
          searchInStep(std::span(sequence + row * search.length, search.length),
                       std::span(values + at, values + stop), search.right, out + at);
          at = stop;
        }
      });
    });
  });
}

}  // namespace

void registerSortKernels() {
  addKernel<ir::TopK, topK>(kName);
  addKernel<ir::SearchSorted, searchSorted>(kName);
}

}  // namespace weft::cpu
