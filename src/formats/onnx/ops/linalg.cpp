#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

Tensor scaledBy(const Tensor& x, double factor) { return factor == 1 ? x : x * factor; }

Run matrixProduct(OpNode& /*node*/) {
  return keepingDType([](Tensors& in) {
    expectSameDType(in[0], in[1]);
    return matMul(in[0], in[1]);
  });
}

Run gemm(OpNode& node) {
  if (node.opset < 7) node.has("broadcast");
  return keepingDType([alpha = node.real("alpha", 1), beta = node.real("beta", 1),
                       flipA = node.flag("transA"), flipB = node.flag("transB")](Tensors& in) {
    expectRankOf("A", in[0], 2);
    expectRankOf("B", in[1], 2);
    expectSameDType(in[0], in[1]);
    Tensor y = scaledBy(matMul(in[0], in[1], flipA, flipB), alpha);
    if (!in[2].defined() || beta == 0) return y;
    Tensor total = y + scaledBy(in[2], beta);
    if (total.shape() != y.shape()) {
      fail("C", "its shape {} doesn't broadcast to the product's, {}", in[2].shape(), y.shape());
    }
    return total;
  });
}

Run fusedMatMul(OpNode& node) {
  return keepingDType([alpha = node.real("alpha", 1), flipA = node.flag("transA"),
                       flipB = node.flag("transB"), movesA = node.flag("transBatchA"),
                       movesB = node.flag("transBatchB")](Tensors& in) {
    const Tensor a = movesA ? moveAxis(in[0], 0, -2) : in[0];
    const Tensor b = movesB ? moveAxis(in[1], 0, -2) : in[1];
    return scaledBy(matMul(a, b, flipA, flipB), alpha);
  });
}

/// An equation, cut into those that take the operands one by one from the left.
std::vector<std::string> pairwiseEquations(std::string equation, size_t operands) {
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow);
  std::vector<std::string> terms(1);
  for (const char letter : left)
    letter == ',' ? terms.push_back("") : terms.back().push_back(letter);
  if (terms.size() != operands) {
    fail("equation", "'{}' has {} terms for {} inputs", equation, terms.size(), operands);
  }
  // For each letter, the times that it comes, and the last term that has it.
  std::map<char, std::array<size_t, 2>> letters;
  for (size_t i = 0; i < terms.size(); ++i) {
    for (const char letter : terms[i]) letters[letter] = {letters[letter][0] + 1, i};
  }
  std::string result = arrow != std::string::npos ? equation.substr(arrow + 2) : "";
  for (const auto& [letter, places] : letters) {
    if (arrow != std::string::npos) break;
    if (letter == '.' || places[0] == 1) result += letter == '.' ? "..." : std::string(1, letter);
  }
  if (operands <= 2) return {left + "->" + result};
  std::vector<std::string> steps;
  std::string sofar = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    const std::string both = sofar + "," + terms[i];
    sofar.clear();
    for (const auto& [letter, places] : letters) {
      const bool isNeeded = letter == '.' || places[1] > i || result.find(letter) != result.npos;
      if (!isNeeded || both.find(letter) == both.npos) continue;
      sofar += letter == '.' ? "..." : std::string(1, letter);
    }
    steps.push_back(both + "->" + (i + 1 == terms.size() ? result : sofar));
  }
  return steps;
}

Run einsumOp(OpNode& node) {
  return keepingDType(
      [steps = pairwiseEquations(node.text("equation"), node.inputs.size())](Tensors& in) {
        if (in.size() == 1) return einsum(steps[0], in[0]);
        Tensor product = in[0];
        for (size_t i = 1; i < in.size(); ++i) product = einsum(steps[i - 1], product, in[i]);
        return product;
      });
}

Run determinant(OpNode& /*node*/) {
  return keepingDType([](Tensors& in) { return linalg::det(in[0]); });
}

Run triangle(OpNode& node) {
  return [isUpper = node.flag("upper", true)](Tensors& in) {
    const Tensor& x = in[0];
    expectRankAtLeast("input", x, 2);
    const Tensor k = in[1].defined() ? reshape(in[1], {}) : int64Scalar(0);
    const Tensor diagonal = iota(x.shape()[-1]) - expandDims(iota(x.shape()[-2]), 1);
    return where(isUpper ? diagonal >= k : diagonal <= k, x, zeros({}, x.dtype()));
  };
}

}  // namespace

OpRows linalgOps() {
  return {
      {"Det", "x", kPerShape, determinant},
      {"Einsum", "aa*", kPerShape, einsumOp},
      {"Gemm", "wwW", kAnyLengths, gemm},
      {"MatMul", "ww", kAnyLengths, matrixProduct},
      {"Trilu", "xS", kPerShape, triangle},
      {"com.microsoft.FusedMatMul", "ww", kAnyLengths, fusedMatMul},
  };
}

}  // namespace weft::onnx
