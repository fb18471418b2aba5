// The floor: a loop written for each one shape, compiled for this machine, on all cores, into
// memory that is already mapped, with the better of plain and streaming stores.
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <memory>

#ifdef __AVX__
#include <immintrin.h>
#endif

#include "harness/measure.h"

namespace {

using Vec = float __attribute__((vector_size(32)));
using IntVec = uint32_t __attribute__((vector_size(32)));
constexpr int64_t kLanes = 8;

/// On huge pages, and staggered so that arrays don't share cache sets.
class Array {
 public:
  explicit Array(int64_t count) {
    constexpr size_t kHugePage = size_t{2} << 20;
    static size_t made = 0;
    const size_t bytes = (count * sizeof(float) / kHugePage + 2) * kHugePage;
    memory_.reset(std::aligned_alloc(kHugePage, bytes));
    madvise(memory_.get(), bytes, MADV_HUGEPAGE);
    data = static_cast<float*>(memory_.get()) + made++ % 7 * 144;
    bench::fillRandomly(data, count);
  }

  float* data;

 private:
  std::unique_ptr<void, decltype([](void* memory) { std::free(memory); })> memory_;
};

Vec load(const float* from) {
  Vec v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

Vec squared(Vec v) { return v * v; }

/// Three values over and over, as the three vectors in which they fall into step again.
std::array<Vec, 3> cycleOf(const float* three) {
  std::array<Vec, 3> cycle{};
  for (int i = 0; i < 3 * kLanes; ++i) cycle[i / kLanes][i % kLanes] = three[i % 3];
  return cycle;
}

template <bool kStream>
struct Loops {
  const float* a;
  const float* b;
  float* out;

  void store(int64_t index, Vec v) const {
#ifdef __AVX__
    if (kStream) return _mm256_stream_ps(out + index, v);
#endif
    std::memcpy(out + index, &v, sizeof v);
  }

  /// `row(r)` returns the function that gives that row's `kGroup` vectors from each column on.
  template <int kGroup = 1, class Row>
  void rows(int64_t count, int64_t length, const Row& row) const {
#pragma omp parallel for schedule(static)
    for (int64_t r = 0; r < count; ++r) {
      const Loops self = *this;
      const auto at = row(r);
#pragma GCC unroll 4
      for (int64_t c = 0; c < length; c += kGroup * kLanes) {
        for (int g = 0; g < kGroup; ++g)
          self.store(r * length + c + g * kLanes, at(c + g * kLanes, g));
      }
    }
  }

  void same(int64_t size) const {
    rows(size / 4096, 4096, [&](int64_t r) {
      return [x = a + r * 4096, y = b + r * 4096](int64_t c, int) {
        return squared(load(x + c) - load(y + c));
      };
    });
  }

  void scalar() const {
    rows(4096, 4096, [&](int64_t r) {
      return [x = a + r * 4096, y = *b](int64_t c, int) { return load(x + c) - y; };
    });
  }

  void int32() const {
    rows(1024, 4096, [&](int64_t r) {
      return [x = a + r * 4096, y = b + r * 4096](int64_t c, int) {
        const IntVec d = std::bit_cast<IntVec>(load(x + c)) - std::bit_cast<IntVec>(load(y + c));
        return std::bit_cast<Vec>(d * d);
      };
    });
  }

  void row() const {
    rows(4096, 1024, [&](int64_t r) {
      return
          [x = a + r * 1024, y = b](int64_t c, int) { return squared(load(x + c) - load(y + c)); };
    });
  }

  void column() const {
    rows(4096, 1024, [&](int64_t r) {
      return [x = a + r * 1024, y = b[r]](int64_t c, int) { return load(x + c) - y; };
    });
  }

  void channel() const {
    const auto y = cycleOf(b);
    rows<3>(1080, 5760, [&](int64_t r) {
      return [x = a + r * 5760, y](int64_t c, int g) { return load(x + c) - y[g]; };
    });
  }

  void outer() const {
    rows(2048, 2048, [&](int64_t r) {
      return [x = a[r], y = b](int64_t c, int) { return squared(x - load(y + c)); };
    });
  }

  void points() const {
    rows<3>(512, 12288, [&](int64_t r) {
      return
          [x = cycleOf(a + 3 * r), y = b](int64_t c, int g) { return squared(x[g] - load(y + c)); };
    });
  }

  void rank6() const {
    rows(16384, 256, [&](int64_t r) {
      const float* x = a + (r / 2048 * 16 + r / 16 % 16) * 32;
      const Vec y = load(b + (r / 256 % 8 * 16 + r % 16) * 8);
      return [x, y](int64_t c, int) { return squared(x[c / kLanes] - y); };
    });
  }

  std::function<void()> named(const std::string& name) const {
    const std::map<std::string, std::function<void()>> loops{
        {"same_64k", [this] { same(1 << 16); }}, {"same_1m", [this] { same(1 << 20); }},
        {"same_16m", [this] { same(1 << 24); }}, {"scalar_16m", [this] { scalar(); }},
        {"int32_4m", [this] { int32(); }},       {"row", [this] { row(); }},
        {"column", [this] { column(); }},        {"channel", [this] { channel(); }},
        {"outer", [this] { outer(); }},          {"points", [this] { points(); }},
        {"rank6", [this] { rank6(); }},
    };
    return loops.contains(name) ? loops.at(name) : nullptr;
  }
};

std::optional<double> measure(const bench::Workload& workload) {
  if (!Loops<false>{}.named(workload.name)) return std::nullopt;
  const Array a(bench::elementsOf(workload.shapes[0]));
  const Array b(bench::elementsOf(workload.shapes[1]));
  static const Array out(1 << 24);
  const Loops<false> plain{a.data, b.data, out.data};
  const Loops<true> streaming{a.data, b.data, out.data};
  return std::min(bench::medianMs(plain.named(workload.name)),
                  bench::medianMs(streaming.named(workload.name)));
}

}  // namespace

int main() { return bench::serve(measure); }
