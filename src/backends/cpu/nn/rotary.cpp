#include "backends/cpu/backend.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"
#include "ir/nn/attention.h"

namespace weft::cpu {
namespace {

/// The pairs start `kStep` elements apart, and their angles `kAngleStep`. `gap` leads from a
/// pair's first element to its second, and `angleGap` from its first angle to its second.
template <int64_t kStep, int64_t kAngleStep>
void turnPairs(int64_t pairs, int64_t gap, int64_t angleGap, const float* x, const float* cosines,
               const float* sines, float* __restrict out) {
  for (int64_t i = 0; i < pairs; ++i) {
    out[i * kStep] =
        x[i * kStep] * cosines[i * kAngleStep] - x[i * kStep + gap] * sines[i * kAngleStep];
  }
  for (int64_t i = 0; i < pairs; ++i) {
    const int64_t angle = i * kAngleStep + angleGap;
    out[i * kStep + gap] = x[i * kStep + gap] * cosines[angle] + x[i * kStep] * sines[angle];
  }
}

void rotary(const ir::RotaryPlan& plan, Inputs inputs, HostBuffer& result) {
  if (result.size() == 0) return;
  const Shape& shape = plan.result.shape;
  const int64_t width = shape[-1];
  const int64_t gap = plan.isInterleaved ? 1 : plan.pairs;
  const auto turn = !plan.isInterleaved ? turnPairs<1, 1>
                    : plan.isPerElement ? turnPairs<2, 2>
                                        : turnPairs<2, 1>;
  parallelFor(result.size() / width, width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const float* x = inputs[0].host().data<float>();
      int64_t angles = 0;
      int64_t rest = row;
      for (int axis = shape.rank() - 2; rest > 0; rest /= shape[axis--]) {
        x += rest % shape[axis] * plan.xStrides[axis];
        angles += rest % shape[axis] * plan.angleStrides[axis];
      }
      float* out = result.data<float>() + row * width;
      turn(plan.pairs, gap, plan.isPerElement ? gap : 0, x, inputs[1].host().data<float>() + angles,
           inputs[2].host().data<float>() + angles, out);
      std::copy(x + 2 * plan.pairs, x + width, out + 2 * plan.pairs);
    }
  });
}

}  // namespace

void registerRotaryKernels() {
  addKernel<ir::Rotary, rotary>(kName,
                                [](ir::Types inputs) { return inputs[0].dtype == DType::float32; });
}

}  // namespace weft::cpu
