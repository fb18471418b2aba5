// The element-wise kernels of quantized models.
#include <cmath>

#include "backends/cpu/backend.h"
#include "backends/cpu/quantized/integer_loops.h"
#include "backends/kernel_registry.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"
#include "ir/quantized/integer_product.h"

namespace weft::cpu {
namespace {

void addQuantized(const ir::QuantizedAdd::Plan& plan, Inputs inputs, HostBuffer& out) {
  const auto addendOf = [](const HostBuffer& x, double zero, double scale) {
    const int32_t flip = x.dtype() == DType::int8 ? 0x80 : 0;
    return Addend{static_cast<const uint8_t*>(x.bytes()), flip, static_cast<float>(zero + flip),
                  static_cast<float>(scale)};
  };
  const ir::QuantizedAdd& op = plan.op;
  const Addend a = addendOf(inputs[0].host(), op.aZero, op.aScale);
  const Addend b = addendOf(inputs[1].host(), op.bZero, op.bScale);
  const std::array<float, 2> limits = op.rescaling.limits();
  parallelFor(out.size(), 1, [&](int64_t begin, int64_t end) {
    integerLoops().add(a, b, {begin, end}, limits[0], limits[1],
                       static_cast<int32_t>(op.rescaling.yZero),
                       static_cast<uint8_t*>(out.bytes()));
  });
}

void quantizeByRange(const ir::QuantizeByRange::Plan& /*plan*/, Inputs inputs, Outputs outputs) {
  constexpr int64_t kPart = 4096;
  const IntegerLoops& loops = integerLoops();
  const float* const x = inputs[0].host().data<float>();
  const int64_t size = outputs[0]->size();
  const ScratchArray<std::array<float, 2>> ranges(ceilDiv(size, kPart));
  const auto forEachPart = [&](const auto& visit) {
    parallelFor(std::ssize(ranges), kPart, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) visit(i * kPart, std::min(kPart, size - i * kPart));
    });
  };
  forEachPart(
      [&](int64_t first, int64_t count) { ranges[first / kPart] = loops.range(x + first, count); });

  float low = 0;
  float high = 0;
  for (const auto [least, most] : ranges) {
    low = std::isnan(least) ? least : std::min(low, least);
    high = std::max(high, most);
  }
  const float scale = high == low ? 1 : (high - low) / 255;
  const float steps = std::nearbyint(-low / scale);
  const float zero = steps > 0 ? std::min(steps, 255.0F) : 0;
  *outputs[1]->data<float>() = scale;
  *outputs[2]->data<uint8_t>() = static_cast<uint8_t>(zero);
  uint8_t* const codes = outputs[0]->data<uint8_t>();
  forEachPart([&](int64_t first, int64_t count) {
    loops.quantize(x + first, count, scale, zero, codes + first);
  });
}

}  // namespace

void registerQuantizedElementwiseKernels() {
  addKernel<ir::QuantizedAdd, addQuantized>(
      kName, [](ir::Types inputs) { return inputs[0].shape == inputs[1].shape; });
  addKernel<ir::QuantizeByRange, quantizeByRange>(kName);
}

}  // namespace weft::cpu
