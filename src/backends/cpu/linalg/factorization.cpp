// The kernels that hand each matrix of a batch to Eigen, as doubles.
#include "ir/linalg/factorization.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/linalg/dense.h"
#include "backends/kernel_registry.h"
#include "base/broadcast.h"
#include "base/dtype.h"
#include "base/fail.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// One place in the batch.
struct DenseCall {
  std::vector<dense::In> in;
  std::vector<dense::Out> out;
};

/// Which matrix of an input is broadcast to this place in the batch.
int64_t matrixAt(int64_t place, const Shape& batch, const Shape& input) {
  const Shape strides = stretchedStrides(ir::batchOf(input), batch.rank());
  int64_t index = 0;
  for (int axis = batch.rank() - 1; axis >= 0; place /= batch[axis--]) {
    index += place % batch[axis] * strides[axis];
  }
  return index;
}

/// Gives the first place in the range where `factor` fails, if it does.
template <class T, class Factor>
std::optional<int64_t> factorRange(const Shape& batch, Inputs inputs, std::span<HostBuffer> outputs,
                                   std::span<const Shape> sides, int64_t begin, int64_t end,
                                   const Factor& factor) {
  std::vector<std::vector<double>> memory;
  memory.reserve(sides.size());
  DenseCall call;
  for (const Shape& each : sides) {
    double* data = memory.emplace_back(each.elements()).data();
    if (call.in.size() < inputs.size()) {
      call.in.push_back({data, each[0], each[1]});
    } else {
      call.out.push_back({data, each[0], each[1]});
    }
  }
  for (int64_t place = begin; place < end; ++place) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int64_t first = matrixAt(place, batch, inputs[i].shape) * std::ssize(memory[i]);
      std::copy_n(inputs[i].host().data<T>() + first, memory[i].size(), memory[i].begin());
    }
    if (!factor(call)) return place;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::vector<double>& result = memory[inputs.size() + i];
      std::ranges::copy(result, outputs[i].data<T>() + place * std::ssize(result));
    }
  }
  return {};
}

/// `problem` says what is wrong with a matrix for which `factor` gives false.
Arrays factorEach(const ir::FactorizationPlan& plan, Inputs inputs, std::string_view problem,
                  const std::function<bool(const DenseCall&)>& factor) {
  std::vector<Shape> sides;
  for (const Array& input : inputs) sides.push_back({input.shape[-2], input.shape[-1]});
  std::vector<HostBuffer> outputs;
  for (const auto& [dtype, shape] : plan.results) {
    const int middle = std::min(plan.batch.rank() + 1, shape.rank());
    sides.push_back(
        {shape.elements(plan.batch.rank(), middle), shape.elements(middle, shape.rank())});
    outputs.emplace_back(dtype, shape.elements());
  }

  const bool isEmpty = std::ranges::all_of(outputs, [](auto& each) { return each.size() == 0; });
  const int64_t count = isEmpty ? 0 : plan.batch.elements();
  constexpr int64_t kWeightOfACall = 512;
  const int64_t weight = kWeightOfACall + std::min(sides[0].elements(), kElementsPerTask) * 8;
  std::atomic<int64_t> firstFailed = count;
  parallelFor(count, weight, [&](int64_t begin, int64_t end) {
    const auto failed = withElementType<float, double>(outputs[0].dtype(), [&]<class T>(T) {
      return factorRange<T>(plan.batch, inputs, outputs, sides, begin, end, factor);
    });
    for (int64_t known = firstFailed; failed && *failed < known;) {
      if (firstFailed.compare_exchange_weak(known, *failed)) break;
    }
  });
  if (firstFailed < count) {
    if (inputs[0].shape.rank() == 2) fail(plan.op, "the matrix {}", problem);
    fail(plan.op, "matrix {} of the batch {}", matrixAt(firstFailed, plan.batch, inputs[0].shape),
         problem);
  }

  Arrays results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    results.emplace_back(plan.results[i].shape, std::move(outputs[i]));
  }
  return results;
}

constexpr std::string_view kSingular = "is singular";
constexpr std::string_view kUnconverged = "has no factors: the iterations don't converge";

Arrays solveEach(const ir::FactorizationPlan& plan, Inputs inputs) {
  return factorEach(plan, inputs, kSingular, [](const DenseCall& call) {
    return dense::solve(call.in[0], call.in[1], call.out[0]);
  });
}

Arrays invertEach(const ir::FactorizationPlan& plan, Inputs inputs) {
  return factorEach(plan, inputs, kSingular,
                    [](const DenseCall& call) { return dense::invert(call.in[0], call.out[0]); });
}

Arrays determinants(const ir::FactorizationPlan& plan, Inputs inputs) {
  return factorEach(plan, inputs, "", [](const DenseCall& call) {
    *call.out[0].data = dense::determinant(call.in[0]);
    return true;
  });
}

Arrays determinantGradients(const ir::FactorizationPlan& plan, Inputs inputs) {
  return factorEach(plan, inputs, "", [](const DenseCall& call) {
    dense::determinantGradient(call.in[0], std::span(call.in).subspan(1), call.out[0]);
    return true;
  });
}

Arrays choleskyOfEach(const ir::FactorizationPlan& plan, Inputs inputs) {
  return factorEach(plan, inputs, "is not positive definite",
                    [](const DenseCall& call) { return dense::cholesky(call.in[0], call.out[0]); });
}

Arrays eighOfEach(const ir::FactorizationPlan& plan, Inputs inputs) {
  return factorEach(plan, inputs, kUnconverged, [](const DenseCall& call) {
    return dense::eigh(call.in[0], call.out[0], call.out[1]);
  });
}

Arrays svdOfEach(const ir::FactorizationPlan& plan, Inputs inputs) {
  return factorEach(plan, inputs, kUnconverged, [](const DenseCall& call) {
    return dense::svd(call.in[0], call.out[0], call.out[1], call.out[2]);
  });
}

Arrays leastSquaresOfEach(const ir::FactorizationPlan& plan, Inputs inputs) {
  return factorEach(plan, inputs, kUnconverged, [&](const DenseCall& call) {
    return dense::leastSquares(call.in[0], call.in[1], plan.rcond, call.out[0]);
  });
}

}  // namespace

void registerFactorizationKernels() {
  addKernel<ir::Solve, solveEach>(kName);
  addKernel<ir::Inv, invertEach>(kName);
  addKernel<ir::Det, determinants>(kName);
  addKernel<ir::DetGrad, determinantGradients>(kName);
  addKernel<ir::Cholesky, choleskyOfEach>(kName);
  addKernel<ir::Eigh, eighOfEach>(kName);
  addKernel<ir::Svd, svdOfEach>(kName);
  addKernel<ir::Lstsq, leastSquaresOfEach>(kName);
}

}  // namespace weft::cpu
