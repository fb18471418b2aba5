#include "ir/reduce/scan.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/reduce/totals.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

constexpr int64_t kWidestScanStrip = 1024;

/// Scans `width` neighbouring columns side by side, from the element at `first` on. The width may
/// be a constant, so that a lone column's total stays in a register.
template <class T, class Width, class Step>
void scanColumns(const ir::ScanPlan& scan, int64_t first, Width width, RunningTotal<T> start,
                 Step step, StoredTotal<T>* out) {
  const bool exclusive = scan.exclusive;
  const int64_t stride = scan.reverse ? -scan.inner : scan.inner;
  int64_t at = scan.reverse ? first + (scan.length - 1) * scan.inner : first;
  std::array<RunningTotal<T>, std::integral<Width> ? kWidestScanStrip : 1> totals;
  std::fill_n(totals.begin(), int64_t{width}, start);
  for (int64_t left = scan.length; left > 0; --left, at += stride) {
    for (int64_t i = 0; i < width; ++i) {
      const auto before = totals[i];
      const auto after = step(before, at + i);
      totals[i] = after;
      out[at + i] = static_cast<StoredTotal<T>>(exclusive ? before : after);
    }
  }
}

/// `step(total, at)` takes the element at a flat index into a total.
template <class T, class Step>
void scanBy(const ir::ScanPlan& scan, RunningTotal<T> start, const Step& step, HostBuffer& result) {
  if (result.size() == 0) return;
  auto* out = result.data<StoredTotal<T>>();
  // As wide as still gives each thread a strip, in whole cache lines.
  const int64_t share = ceilDiv(scan.inner, ceilDiv(threadCount(), scan.outer));
  const int64_t strip = std::min({roundUp(share, 16), kWidestScanStrip, scan.inner});
  const int64_t strips = ceilDiv(scan.inner, strip);
  parallelFor(scan.outer * strips, scan.length * strip, [&](int64_t begin, int64_t end) {
    for (int64_t piece = begin; piece < end; ++piece) {
      if (scan.inner == 1) {
        constexpr std::integral_constant<int64_t, 1> kOne;
        scanColumns<T>(scan, piece * scan.length, kOne, start, step, out);
      } else {
        const int64_t left = piece % strips * strip;
        scanColumns<T>(scan, piece / strips * scan.length * scan.inner + left,
                       std::min(strip, scan.inner - left), start, step, out);
      }
    }
  });
}

template <class Combine, int kIdentity>
void cumulate(const ir::ScanPlan& scan, Inputs inputs, HostBuffer& result) {
  withRealElements(inputs[0].host(), [&]<class T>(const T* x) {
    const auto step = [x](RunningTotal<T> total, int64_t at) {
      return Combine()(total, static_cast<RunningTotal<T>>(x[at]));
    };
    scanBy<T>(scan, kIdentity, step, result);
  });
}

void linearScan(const ir::ScanPlan& scan, Inputs inputs, HostBuffer& result) {
  withElementType<float, double>(result.dtype(), [&]<class T>(T) {
    const T* a = inputs[0].host().data<T>();
    const T* b = inputs[1].host().data<T>();
    scanBy<T>(
        scan, 0, [a, b](double total, int64_t at) { return a[at] * total + b[at]; }, result);
  });
}

}  // namespace

void registerScanKernels() {
  addKernel<ir::Cumsum, cumulate<std::plus<>, 0>>(kName);
  addKernel<ir::Cumprod, cumulate<std::multiplies<>, 1>>(kName);
  addKernel<ir::LinearScan, linearScan>(kName);
}

}  // namespace weft::cpu
