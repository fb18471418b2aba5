// The kernels of pooling and dilation.
#include "ir/nn/pool.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/conv/wide_window_reductions.h"
#include "backends/cpu/conv/window_reductions.h"
#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "ir/nn/dilation.h"

namespace weft::cpu {
namespace {

/// Nothing if the result is empty: its other axes may then be too long to list.
std::optional<Patches> patchesOf(const ir::PoolingPlan& plan, Patches::Direction direction) {
  if (plan.results[0].shape.elements() == 0) return {};
  return Patches(plan.window, direction);
}

/// For each output pixel of an image, the number of terms in its mean, or 1 if there are none.
template <class F>
std::vector<F> divisorsOfMeans(const ir::Window& window) {
  const auto taps = [](const ir::WindowAxis& axis, int64_t out) {
    return static_cast<double>(axis.tapsInside(out).size());
  };
  const auto& [depth, height, width] = window.axes;
  std::vector<F> divisors(depth.output * height.output * width.output);
  if (divisors.empty()) return divisors;
  std::vector<double> columns(width.output);
  for (int64_t w = 0; w < width.output; ++w) columns[w] = taps(width, w);
  for (int64_t i = 0, row = 0; i < std::ssize(divisors); ++row) {
    const double rows = taps(depth, row / height.output) * taps(height, row % height.output);
    for (const double each : columns) divisors[i++] = static_cast<F>(std::max(rows * each, 1.));
  }
  return divisors;
}

/// Backward, each input gathers from the windows over it, so that no two threads write to one
/// place.
template <Patches::Direction kWay>
struct WindowMeans {
  WindowMeans(const ir::PoolingPlan& plan, Constants /*constants*/)
      : patches(patchesOf(plan, kWay)) {
    if (!patches) return;
    if (plan.results[0].dtype == DType::float32) {
      divisors = divisorsOfMeans<float>(plan.window);
    } else {
      wideDivisors = divisorsOfMeans<double>(plan.window);
    }
  }

  void run(Inputs inputs, Outputs outputs, void* /*scratch*/) const {
    if (!patches) return;
    const HostBuffer& sources = inputs[0].host();
    if (sources.dtype() == DType::float32)
      return sumPatches(*patches, kWay, divisors, sources, *outputs[0]);
    sumWidePatches(*patches, kWay, wideDivisors, sources, *outputs[0]);
  }

  std::optional<Patches> patches;
  std::vector<float> divisors;
  std::vector<double> wideDivisors;
};

/// Inputs: x, and for a dilation the filter.
struct WindowMaxima {
  WindowMaxima(const ir::PoolingPlan& given, Constants /*constants*/)
      : plan(given), patches(patchesOf(plan, Patches::Direction::forward)) {}

  /// Bools are searched as int32: the maxima come first, and then x.
  size_t scratchBytes() const {
    if (!patches || plan.results[0].dtype != DType::boolean) return 0;
    const int64_t pixels = patches->targets() + plan.window.batch * patches->sourcesPerImage();
    return (pixels * patches->channels() + kMaxLanes) * sizeof(Word);
  }

  void run(Inputs inputs, Outputs outputs, void* scratch) const {
    if (!patches) return;
    const HostBuffer& x = inputs[0].host();
    if (isWide(x.dtype())) return searchWidePatches(*patches, plan.numbering, inputs, outputs);
    HostBuffer& maxima = *outputs[0];
    const auto* filter =
        static_cast<const Word*>(inputs.size() > 1 ? inputs[1].host().bytes() : nullptr);
    Word* indexes = outputs.size() > 1 ? outputs[1]->data<int32_t>() : nullptr;
    const auto search = [&](const void* in, void* out) {
      searchPatches(
          *patches, x.dtype() == DType::float32,
          {static_cast<const Word*>(in), filter, plan.numbering, static_cast<Word*>(out), indexes});
    };
    if (x.dtype() != DType::boolean) return search(x.bytes(), maxima.bytes());
    const std::span words(static_cast<Word*>(scratch), maxima.size());
    std::copy_n(x.data<bool>(), x.size(), words.data() + words.size());
    search(words.data() + words.size(), words.data());
    std::ranges::transform(words, maxima.data<bool>(), [](Word value) { return value > 0; });
  }

  const ir::PoolingPlan& plan;
  std::optional<Patches> patches;
};

struct ScatterToMaxima {
  ScatterToMaxima(const ir::PoolingPlan& plan, Constants /*constants*/) : window(plan.window) {
    const bool hasWindows = std::ranges::all_of(window.axes, &ir::WindowAxis::output);
    if (hasWindows) patches = patchesOf(plan, Patches::Direction::forward);
  }

  void run(Inputs inputs, Outputs outputs, void* /*scratch*/) const {
    auto* dx = static_cast<Word*>(outputs[0]->bytes());
    if (!patches) return void(std::fill_n(dx, outputs[0]->size(), 0));
    scatterToMaxima(window, *patches,
                    {static_cast<const Word*>(inputs[1].host().bytes()),
                     static_cast<const Word*>(inputs[0].host().bytes()), dx});
  }

  const ir::Window& window;
  std::optional<Patches> patches;
};

template <int Rank>
void addPoolKernels() {
  addKernel<ir::AvgPool<Rank>, WindowMeans<Patches::Direction::forward>>(kName);
  addKernel<ir::AvgPoolGrad<Rank>, WindowMeans<Patches::Direction::backward>>(kName);
  addKernel<ir::MaxPool<Rank>, WindowMaxima>(kName);
  addKernel<ir::MaxPoolWithArgmax<Rank>, WindowMaxima>(kName);
}

}  // namespace

void registerPoolKernels() {
  addPoolKernels<2>();
  addPoolKernels<3>();
  addKernel<ir::MaxPoolScatter, ScatterToMaxima>(kName);
  addKernel<ir::GrayscaleDilation, WindowMaxima>(kName);
}

}  // namespace weft::cpu
