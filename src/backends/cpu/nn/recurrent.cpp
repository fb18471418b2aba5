// A step is one product with the packed weights, and one pass over the gates.
#include "ir/nn/recurrent.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/gemm/contraction.h"
#include "backends/kernel_registry.h"
#include "base/threads/pool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/nn/recurrent.cpp"
#include <hwy/foreach_target.h>
//
#include "backends/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

/// One step of one sequence. `heard` is the product of the state `h`; `c` is updated in place.
void stepCell(const ir::RecurrentPlan& plan, const float* x, const float* heard, const float* bias,
              const float* h, float* c, float* next) {
  const int64_t units = plan.units;
  const auto [input, forget, candidate, output] = ir::lstmPlaces(plan.cell);
  for (int64_t i = 0; i < units; i += kLanes) {
    const int64_t room = units - i;
    const auto part = [&](const float* gates, int64_t gate)
                          HWY_ATTR { return loadWithin(gates + gate * units + i, room); };
    const auto both = [&](int64_t gate) HWY_ATTR { return part(x, gate) + part(heard, gate); };
    Floats state;
    if (plan.cell == ir::Cell::simple) {
      state = math::tanh(both(0));
    } else if (plan.cell == ir::Cell::gru) {
      const Floats update = math::sigmoid(both(0));
      const Floats own = bias != nullptr ? part(heard, 2) + part(bias, 0) : part(heard, 2);
      const Floats fresh = math::tanh(hn::MulAdd(math::sigmoid(both(1)), own, part(x, 2)));
      state = hn::MulAdd(splat(1.F) - update, fresh, update * part(h, 0));
    } else {
      const Floats memory = hn::MulAdd(math::sigmoid(both(forget)), part(c, 0),
                                       math::sigmoid(both(input)) * math::tanh(both(candidate)));
      storeWithin(memory, reinterpret_cast<Word*>(c + i), room);
      state = math::sigmoid(both(output)) * math::tanh(memory);
    }
    storeWithin(state, reinterpret_cast<Word*>(next + i), room);
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {
namespace {

HWY_EXPORT(stepCell);

class RecurrentKernel {
 public:
  RecurrentKernel(const ir::RecurrentPlan& plan, Constants constants)
      : plan_(plan), width_(ir::gatesOf(plan.cell) * plan.units) {
    if (plan.results[0].shape.elements() == 0) return;
    ContractionPiece whole;
    whole.rows.addAxis(plan.batch, {plan.units, 1});
    whole.terms.addAxis(plan.units, {1, 1});
    product_.emplace(ContractionLayout{{1, plan.units, width_}, {whole}, plan.batch},
                     KnownWeights{constants[1], constants.runsOnce && plan.steps == 1});
  }

  size_t scratchBytes() const { return product_ ? heardBytes() + product_->scratchBytes() : 0; }
  bool reads(size_t input) const { return input != 1 || !product_ || product_->readsB(); }

  void run(Inputs inputs, Outputs outputs, void* scratch) const {
    const int64_t stateSize = plan_.batch * plan_.units;
    const float* h = inputs[2].host().data<float>();
    float* c = ir::hasMemory(plan_.cell) ? outputs[2]->data<float>() : nullptr;
    if (c != nullptr) std::copy_n(inputs[3].host().data<float>(), stateSize, c);
    for (int64_t i = 0; product_ && i < plan_.steps; ++i) {
      const int64_t time = plan_.isReversed ? plan_.steps - 1 - i : i;
      float* next = outputs[0]->data<float>() + time * stateSize;
      product_->run(h, inputs[1].host().bytes(), {}, scratch,
                    static_cast<std::byte*>(scratch) + heardBytes());
      passGates(inputs, time, static_cast<const float*>(scratch), h, c, next);
      h = next;
    }
    std::copy_n(h, stateSize, outputs[1]->data<float>());
  }

 private:
  size_t heardBytes() const { return paddedBytes(plan_.batch * width_ * sizeof(float)); }

  void passGates(Inputs inputs, int64_t time, const float* heard, const float* h, float* c,
                 float* next) const {
    constexpr int64_t kCostOfGate = 4;
    const int64_t units = plan_.units;
    const float* x = inputs[0].host().data<float>() + time * plan_.batch * width_;
    const float* bias = inputs[4].host().size() > 0 ? inputs[4].host().data<float>() : nullptr;
    const HostBuffer& mask = inputs[5].host();
    const auto* isLive = static_cast<const uint8_t*>(mask.bytes());
    parallelFor(plan_.batch, kCostOfGate * width_, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        if (mask.size() > 0 && isLive[time * plan_.batch + row] == 0) {
          std::copy_n(h + row * units, units, next + row * units);
          continue;
        }
        const auto step = HWY_DYNAMIC_DISPATCH(stepCell);
        step(plan_, x + row * width_, heard + row * width_, bias, h + row * units,
             c != nullptr ? c + row * units : nullptr, next + row * units);
      }
    });
  }

  const ir::RecurrentPlan& plan_;
  int64_t width_;
  std::optional<Contraction> product_;
};

}  // namespace

void registerRecurrentKernels() {
  addKernel<ir::Recurrent, RecurrentKernel>(
      kName, [](ir::Types inputs) { return inputs[0].dtype == DType::float32; });
}

}  // namespace weft::cpu
#endif
