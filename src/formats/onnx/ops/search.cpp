// Ops that rank and find elements.
#include <numeric>

#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

Run topK(OpNode& node) {
  // A sorted answer is right either way.
  node.has("sorted");
  const int64_t attribute = node.hasInput(1) ? 0 : node.integer("k");
  return [attribute, axis = node.axis("axis", -1),
          wantsLargest = node.flag("largest", true)](Tensors& in) {
    // It is its own inverse, and holds for the lowest integer too.
    const auto ranked = [&](const Tensor& x) {
      return wantsLargest ? x : isFloating(x.dtype()) ? -x : numberLike(x, -1) - x;
    };
    const int64_t k = in[1].defined() ? integerIn("K", in[1]) : attribute;
    const auto [values, indices] = topk(ranked(moveAxis(in[0], axis, -1)), k);
    return Tensors{moveAxis(cast(ranked(values), in[0].dtype()), -1, axis),
                   moveAxis(cast(indices, DType::int64), -1, axis)};
  };
}

Run nonZero(OpNode& /*node*/) {
  return [](Tensors& in) {
    const Tensor x = in[0].rank() == 0 ? in[0].flatten() : in[0];
    return transpose(cast(where(cast(x, DType::boolean)), DType::int64));
  };
}

/// The order that sorts the slices along the first axis, by their elements in turn. NaN is last.
template <class T>
Ints ascendingOrder(const Tensor& x) {
  const std::vector<T> values = x.toVector<T>();
  Ints order(x.shape()[0]);
  std::iota(order.begin(), order.end(), 0);
  const int64_t width = x.shape().elements(1, x.rank());
  const auto sliceAt = [&](int64_t i) { return std::span(values).subspan(i * width, width); };
  const auto isBefore = [](const T& a, const T& b) {
    if constexpr (std::floating_point<T>) return a < b || (std::isnan(b) && !std::isnan(a));
    return a < b;
  };
  std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(sliceAt(a), sliceAt(b), isBefore);
  });
  return order;
}

Run uniqueOp(OpNode& node) {
  return [isFlat = !node.has("axis"), axis = node.axis("axis", 0),
          sorts = node.flag("sorted", true)](Tensors& in) {
    const auto [values, kinds] = unique(isFlat ? in[0].flatten() : moveAxis(in[0], axis, 0));
    const int64_t count = values.shape()[0];
    Ints order(count);
    std::iota(order.begin(), order.end(), 0);
    if (sorts) {
      order = values.dtype() == DType::string  ? ascendingOrder<std::string>(values)
              : values.dtype() == DType::int64 ? ascendingOrder<int64_t>(values)
                                               : ascendingOrder<double>(values);
    }
    Ints placeOf(count);
    for (int64_t place = 0; place < count; ++place) placeOf[order[place]] = place;
    Ints inverse = kinds.toVector<int64_t>();
    Ints firsts(count);
    Ints counts(count);
    for (int64_t i = std::ssize(inverse); i-- > 0;) {
      inverse[i] = placeOf[inverse[i]];
      firsts[inverse[i]] = i;
      ++counts[inverse[i]];
    }
    return Tensors{moveAxis(gather(values, int64Vector(order)), 0, axis), int64Vector(firsts),
                   int64Vector(inverse), int64Vector(counts)};
  };
}

Run suppression(OpNode& node) {
  return [isCentered = node.flag("center_point_box")](Tensors& in) {
    const Tensor& scores = in[1];
    expectRankOf("scores", scores, 3);
    expectShapeOf("boxes", in[0], {scores.shape()[0], scores.shape()[2], 4});
    Tensor boxes = in[0];
    if (isCentered) {
      const Tensors parts = split(boxes, 2, -1);
      boxes = concat({parts[0] - parts[1] / 2, parts[0] + parts[1] / 2}, -1);
    }
    const int64_t most = in[2].defined() ? integerIn("max_output_boxes_per_class", in[2]) : 0;
    const image::SuppressionOptions options{in[3].defined() ? in[3].item<double>() : 0,
                                            in[4].defined() ? in[4].item<double>() : -kInfinity};
    Ints chosen;
    for (int64_t item = 0; item < scores.shape()[0] && most > 0 && scores.size() > 0; ++item) {
      const Tensor ofItem = boxes[item];
      for (int64_t kind = 0; kind < scores.shape()[1]; ++kind) {
        const Tensor best = image::nonMaxSuppression(ofItem, scores[{item, kind}],
                                                     std::min(most, scores.shape()[2]), options);
        for (const int64_t box : best.toVector<int64_t>())
          chosen.insert(chosen.end(), {item, kind, box});
      }
    }
    return reshape(int64Vector(chosen), {std::ssize(chosen) / 3, 3});
  };
}

}  // namespace

OpRows searchOps() {
  return {
      {"NonMaxSuppression", "ssSSS", kPerShape, suppression},
      {"NonZero", "s", kPerShape, nonZero},
      {"TopK", "xS", kPerShape, topK, 2},
      {"Unique", "s", kPerShape, uniqueOp, 4},
  };
}

}  // namespace weft::onnx
