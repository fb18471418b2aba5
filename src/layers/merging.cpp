// The layers that join several inputs into one.
#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/matmul.h>
#include <weft/reduce.h>

#include <algorithm>

#include "layers/arguments.h"

namespace weft::layers {
namespace {

enum class Merge : uint8_t { add, subtract, average, multiply, maximum, minimum };

Tensor combined(Merge merge, const Tensor& a, const Tensor& b) {
  switch (merge) {
    case Merge::subtract: return a - b;
    case Merge::multiply: return a * b;
    case Merge::maximum: return weft::maximum(a, b);
    case Merge::minimum: return weft::minimum(a, b);
    default: return a + b;
  }
}

/// A step is masked if it is in every input.
Masked mergedPair(Merge merge, const Masked& a, const Masked& b) {
  const Tensor mask = a.mask.defined() && b.mask.defined() ? a.mask || b.mask : Tensor();
  const auto real = [](const Masked& x, const Tensor& otherwise) {
    return x.mask.defined() ? where(maskFor(x.mask, x.tensor), x.tensor, otherwise) : x.tensor;
  };
  if (merge < Merge::multiply) return {combined(merge, a.tensor, b.tensor), mask};
  if (merge == Merge::multiply) return {real({real(a, 1) * real(b, 1), mask}, 0), mask};
  const Tensor second = real(b, a.tensor);
  return {combined(merge, real(a, second), second), mask};
}

Layer merging(std::string_view kind, Merge merge) {
  const auto fold = [=](const Call& call) {
    Values inputs = call.inputs();
    if (merge == Merge::subtract && inputs.size() != 2) {
      fail(kind, "it takes 2 inputs, but has {}", inputs.size());
    }
    int rank = call.input().rank();
    for (const Masked& x : inputs) rank = std::max(rank, x.tensor.rank());
    for (auto& [x, mask] : inputs) {
      while (x.rank() > 0 && x.rank() < rank) {
        x = x.expandDims(1);
        if (mask.defined()) mask = mask.expandDims(1);
      }
    }
    Masked all = inputs[0];
    for (size_t i = 1; i < inputs.size(); ++i) all = mergedPair(merge, all, inputs[i]);
    if (merge == Merge::average) all.tensor /= static_cast<double>(inputs.size());
    return Values{all};
  };
  return {std::string(kind), fold};
}

}  // namespace

Layer add() { return merging("add", Merge::add); }
Layer subtract() { return merging("subtract", Merge::subtract); }
Layer multiply() { return merging("multiply", Merge::multiply); }
Layer average() { return merging("average", Merge::average); }
Layer maximum() { return merging("maximum", Merge::maximum); }
Layer minimum() { return merging("minimum", Merge::minimum); }

Layer concatenate(int axis) {
  const auto join = [=](const Call& call) {
    const Values& inputs = call.inputs();
    const Tensor whole = concat(inputs.tensors(), axis);
    if (std::ranges::none_of(inputs, &Tensor::defined, &Masked::mask)) return Values(whole);
    Tensors masks;
    for (const auto& [x, mask] : inputs) {
      masks.push_back(mask.defined() ? maskFor(mask, x).broadcastTo(x.shape())
                                     : ones(x.shape(), DType::boolean));
    }
    return Values{Masked{whole, any(concat(masks, axis), -1)}};
  };
  return {"concatenate", join};
}

Layer dot(std::array<int, 2> axes, bool normalize) {
  const auto products = [=](const Call& call) {
    if (call.inputs().size() != 2)
      fail("dot", "it takes 2 inputs, but has {}", call.inputs().size());
    Tensors matrices;
    Shape result;
    for (size_t i = 0; i < axes.size(); ++i) {
      Tensor x = call.input(i);
      const int axis = resolveAxis("dot", axes[i], x.rank());
      if (axis == 0) fail("dot", "it can't sum over the batch");
      if (normalize) x /= sqrt(weft::maximum(sum(square(x), axis, true), 1e-14));
      x = movedAxis(x, axis, x.rank() - 1);
      const Shape& shape = x.shape();
      for (int kept = static_cast<int>(i); kept < x.rank() - 1; ++kept) result.append(shape[kept]);
      matrices.push_back(x.reshape({shape[0], shape.elements(1, x.rank() - 1), shape[-1]}));
    }
    if (result.rank() == 1) result.append(1);
    return Values(matMul(matrices[0], matrices[1], false, true).reshape(result));
  };
  return {"dot", products};
}

}  // namespace weft::layers
