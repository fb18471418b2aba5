// The machine's peak: it does as many multiply-adds as a product of dense.json has, and nothing
// else. They are all in registers, and shared among OMP_NUM_THREADS threads.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "peers/peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <thread>

#include "workloads/dense.h"

HWY_BEFORE_NAMESPACE();
namespace bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

float multiplyAdd(int64_t count, float factor) {
  // Enough sums to fill every pipeline, and few enough to stay in registers.
  constexpr int kSums = HWY_ARCH_X86 ? 12 : 24;
  const hn::ScalableTag<float> d;
  const auto x = hn::Set(d, factor);
  hn::Vec<decltype(d)> sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = hn::Set(d, static_cast<float>(i));
  for (int64_t left = count / (kSums * hn::Lanes(d)); left > 0; --left) {
#pragma GCC unroll 24
    for (auto& sum : sums) sum = hn::MulAdd(sum, x, x);
  }
  auto total = x;
#pragma GCC unroll 24
  for (const auto& sum : sums) total = hn::Add(total, sum);
  return hn::GetLane(total);
}

}  // namespace bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bench {

HWY_EXPORT(multiplyAdd);

double timeAtPeak(const DenseWorkload& workload) {
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const int count = setting != nullptr ? std::stoi(setting) : 1;
  const int64_t share = elementsOf(workload.shapes[0]) * workload.shapes[1].back() / count;
  std::vector<float> results(count, 0.5F);
  const auto run = [&] {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (float& y : results) {
      threads.emplace_back([&] { y = HWY_DYNAMIC_DISPATCH(multiplyAdd)(share, y / (y + 1)); });
    }
  };
  return medianMs(run, workload.timing);
}

}  // namespace bench

int main() { return bench::serve<bench::DenseWorkload>(bench::timeAtPeak); }
#endif
