#include "formats/onnx/ops/indexing.h"
#include "formats/onnx/ops/operands.h"

namespace weft::onnx {
namespace {

/// Both broadcast to y, and either may be left out.
Tensor scaledAndShifted(const Tensor& y, const Tensor& scale, const Tensor& bias) {
  Tensor result = scale.defined() ? y * scale : y;
  if (bias.defined()) result += bias;
  if (result.shape() != y.shape()) fail("scale", "it or the bias doesn't fit shape {}", y.shape());
  return result;
}

struct Statistics {
  /// Without `centers` the deviation is from 0.
  Statistics(const Tensor& x, const Ints& axes, double epsilon, bool centers = true) {
    if (centers) average = mean(x, axes, true);
    deviations = centers ? x - average : x;
    inverseDeviation = rsqrt(mean(square(deviations), axes, true) + epsilon);
  }

  Tensor average;
  Tensor deviations;
  Tensor inverseDeviation;
};

/// A layer norm, or without `centers` an RMS norm, over the axes from the given one on.
Tensor normalizedFrom(int givenAxis, const Tensor& x, Tensor scale, Tensor bias, double epsilon,
                      bool centers = true) {
  const int axis = axisOf(x, givenAxis);
  const bool isLast = axis == x.rank() - 1;
  const Shape row = lengthsOf(x, axis, x.rank());
  const auto flat = [&](const Tensor& given) { return isLast ? given : given.flatten(); };
  const auto takeIfOfRow = [&](Tensor& given) {
    return given.defined() && given.shape() == row ? flat(std::exchange(given, {})) : Tensor();
  };
  const Tensor ownScale = takeIfOfRow(scale);
  const Tensor ownBias = centers && !scale.defined() ? takeIfOfRow(bias) : Tensor();
  const Tensor rows = isLast ? x : reshape(x, lengthsOf(x, 0, axis, {row.elements()}));
  const Tensor y =
      centers ? layerNorm(rows, {ownScale, ownBias, epsilon}) : rmsNorm(rows, {ownScale, epsilon});
  return scaledAndShifted(isLast ? y : reshape(y, x.shape()), scale, bias);
}

Tensor perChannel(std::string_view name, const Tensor& vector, const Tensor& x) {
  expectRankAtLeast("X", x, 2);
  expectShapeOf(name, vector, {x.shape()[1]});
  return alongAxis(vector, 1, x.rank());
}

/// Statistics are computed in float32 at least, which serves for any narrower choice too.
void readStashType(OpNode& node) {
  const DType dtype = node.dtype("stash_type").value_or(DType::float32);
  if (widened(dtype) != DType::float32) refuse("stash_type {} is not supported", nameOf(dtype));
}

Run batchNormalization(OpNode& node) {
  const bool wantsStatistics = node.hasOutput(1) || node.hasOutput(2);
  const bool isTest = node.opset < 7 && node.flag("is_test");
  const bool trains = node.opset >= 14 ? node.flag("training_mode") : wantsStatistics && !isTest;
  return keepingDType([trains, isSpatial = node.flag("spatial", true),
                       epsilon = node.real("epsilon", 1e-5),
                       momentum = node.real("momentum", 0.9)](Tensors& in) {
    const Tensor& x = in[0];
    const bool isPerChannel = isSpatial && x.rank() > 1;
    const auto parameter = [&](std::string_view name, const Tensor& given) {
      return isPerChannel ? perChannel(name, given, x) : given;
    };
    Tensor average = in[3];
    Tensor variance = in[4];
    Tensors results(1);
    if (trains) {
      Ints axes = axesBetween(2, isPerChannel ? x.rank() : 0);
      axes.push_back(0);
      average = mean(x, axes);
      variance = mean(square(x - parameter("mean", average)), axes);
      results.push_back(cast(in[3] * momentum + average * (1 - momentum), in[3].dtype()));
      results.push_back(cast(in[4] * momentum + variance * (1 - momentum), in[4].dtype()));
    }
    const Tensor factor = parameter("scale", in[1]) / sqrt(parameter("var", variance) + epsilon);
    results[0] = (x - parameter("mean", average)) * factor + parameter("B", in[2]);
    return results;
  });
}

Run instanceNormalization(OpNode& node) {
  return keepingDType([epsilon = node.real("epsilon", 1e-5)](Tensors& in) {
    const Tensor& x = in[0];
    const Statistics own(x, axesBetween(2, x.rank()), epsilon);
    return scaledAndShifted(own.deviations * own.inverseDeviation, perChannel("scale", in[1], x),
                            perChannel("B", in[2], x));
  });
}

Run groupNormalization(OpNode& node) {
  readStashType(node);
  return keepingDType([groups = node.count("num_groups", 1), epsilon = node.real("epsilon", 1e-5),
                       scalesGroups = node.opset < 21](Tensors& in) {
    const Tensor& x = in[0];
    expectRankAtLeast("X", x, 2);
    if (x.shape()[1] % groups != 0) fail("X", "shape {} has no {} equal groups", x.shape(), groups);
    const Tensor grouped =
        reshape(x, {x.shape()[0], groups, x.shape().elements(1, x.rank()) / groups});
    Tensor y = layerNorm(grouped, {.epsilon = epsilon});
    if (!scalesGroups) y = reshape(y, x.shape());
    y = scaledAndShifted(y, perChannel("scale", in[1], y), perChannel("bias", in[2], y));
    return reshape(y, x.shape());
  });
}

Run rowNormalization(OpNode& node, bool centers) {
  readStashType(node);
  const Run run = [centers, axis = node.axis("axis", -1), epsilon = node.real("epsilon", 1e-5),
                   wantsStatistics = node.outputs.size() > 1](Tensors& in) {
    const Tensor& x = in[0];
    Tensors results{normalizedFrom(axis, x, in[1], centers ? in[2] : Tensor(), epsilon, centers)};
    if (!wantsStatistics) return results;
    const Statistics own(x, axesBetween(axisOf(x, axis), x.rank()), epsilon, centers);
    if (centers) results.push_back(cast(own.average, DType::float32));
    results.push_back(cast(own.inverseDeviation, DType::float32));
    return results;
  };
  return keepingDType(run, centers ? 0 : 1);
}

Run layerNormalization(OpNode& node) { return rowNormalization(node, true); }
Run rmsNormalization(OpNode& node) { return rowNormalization(node, false); }

Run skipNormalization(OpNode& node, bool centers) {
  if (node.hasOutput(1) || node.hasOutput(2)) refuse("the outputs for training are not supported");
  return keepingDType([centers, epsilon = node.real("epsilon", 1e-12)](Tensors& in) {
    const Tensor& bias = in.back();
    const Tensor total = bias.defined() ? in[0] + bias + in[1] : in[0] + in[1];
    const Tensor y = normalizedFrom(-1, total, in[2], centers ? in[3] : Tensor(), epsilon, centers);
    return Tensors{y, {}, {}, cast(total, in[0].dtype())};
  });
}

Run embedLayerNormalization(OpNode& node) {
  node.has("mask_index_type");  // It says which shape other runtimes should infer.
  const Run run = [epsilon = node.real("epsilon", 1e-12)](Tensors& in) {
    const Tensor& ids = in[0];
    expectRankOf("input_ids", ids, 2);
    Tensor total =
        gather(in[2], ids) + gather(in[3], in[8].defined() ? in[8] : iota(ids.shape()[1]));
    if (in[1].defined() || in[4].defined()) total += gather(in[4], in[1]);
    const Tensor counts =
        in[7].defined() ? sum(in[7] == 1, 1) : zeros({ids.shape()[0]}, DType::int32);
    return Tensors{normalizedFrom(-1, total, in[5], in[6], epsilon), counts,
                   cast(total, in[2].dtype())};
  };
  return keepingDType(run, 2);
}

Run lpNormalization(OpNode& node) {
  const int64_t p = node.integer("p", 2);
  if (p != 1) node.only("p", 2);
  return keepingDType([p, axis = node.axis("axis", -1)](Tensors& in) {
    const Tensor& x = in[0];
    return divNoNan(x, p == 1 ? sum(abs(x), axis, true) : sqrt(sum(square(x), axis, true)));
  });
}

Run meanVarianceNormalization(OpNode& node) {
  return keepingDType([axes = node.integers("axes").value_or(Ints{0, 2, 3})](Tensors& in) {
    const Tensor deviations = in[0] - mean(in[0], axes, true);
    return deviations / (sqrt(mean(square(deviations), axes, true)) + 1e-9);
  });
}

Run localResponse(OpNode& node) {
  return keepingDType([size = node.count("size", 1), alpha = node.real("alpha", 1e-4),
                       beta = node.real("beta", 0.75), bias = node.real("bias", 1)](Tensors& in) {
    expectRankAtLeast("X", in[0], 2);
    const Tensor x = channelsLast(in[0]);
    const double share = alpha / static_cast<double>(size);
    if (size % 2 == 1 && x.rank() == 4) {
      return channelsFirst(localResponseNormalization(x, {size / 2, bias, share, beta}));
    }
    const int64_t channels = x.shape()[-1];
    const Tensor distance = expandDims(iota(channels), 1) - iota(channels);
    const Tensor isNear = distance >= -((size - 1) / 2) && distance <= size / 2;
    return channelsFirst(x * pow(bias + share * matMul(square(x), isNear), -beta));
  });
}

Tensor hardmax(const Tensor& x, int axis) {
  if (x.size() == 0) return x;
  return moveAxis(oneHot(argMax(x, axis), x.shape()[axisOf(x, axis)]), -1, axis);
}

/// Before opset 13 these took all the axes from the given one on as one.
Run overAxis(OpNode& node, Tensor (*f)(const Tensor&, int)) {
  const bool flattens = node.opset < 13;
  return keepingDType([=, given = node.axis("axis", flattens ? 1 : -1)](Tensors& in) {
    const int axis = axisOf(in[0], given);
    if (!flattens || axis == in[0].rank() - 1) return f(in[0], axis);
    const auto flatly = [=](Tensors& x) {
      const Shape& shape = x[0].shape();
      const Tensor rows =
          reshape(x[0], {shape.elements(0, axis), shape.elements(axis, shape.rank())});
      return reshape(f(rows, 1), shape);
    };
    return withLengths(flatly, in);
  });
}

Run classLoss(OpNode& node, bool takesScores) {
  enum Reduced : uint8_t { toMean, toSum, never };
  std::optional<int64_t> ignored;
  if (node.has("ignore_index")) ignored = node.integer("ignore_index");
  return keepingDType(
      [=, reduced = node.choice("reduction", {"mean", "sum", "none"})](Tensors& in) {
        expectRankAtLeast("input", in[0], 2);
        const Tensor logs = takesScores ? logSoftmax(in[0], 1) : in[0];
        Tensor labels = cast(in[1], DType::int64);
        const Tensor counts = ignored ? labels != *ignored : ones(labels.shape(), DType::boolean);
        labels = where(counts, labels, 0);
        const Tensor weights =
            where(counts, in[2].defined() ? gather(in[2], labels) : numberLike(logs, 1), 0);
        const Tensor picked = squeeze(gatherElements(logs, expandDims(labels, 1), 1), 1);
        const Tensor losses = where(counts, -picked * weights, 0);
        const Tensor loss = reduced == never   ? losses
                            : reduced == toSum ? sum(losses)
                                               : sum(losses) / sum(weights);
        return Tensors{loss, cast(logs, in[0].dtype())};
      });
}

}  // namespace

OpRows normalizeOps() {
  return {
      {"BatchNormalization", "xwwrr", kAnyLengths, batchNormalization, 3},
      {"GroupNormalization", "xww", kPerShape, groupNormalization},
      {"InstanceNormalization", "xww", kAnyLengths, instanceNormalization},
      {"LRN", "x", kPerShape, localResponse},
      {"LayerNormalization", "xwW", kAnyLengths, layerNormalization, 3},
      {"LpNormalization", "x", kAnyLengths, lpNormalization},
      {"MeanVarianceNormalization", "x", kAnyLengths, meanVarianceNormalization},
      {"RMSNormalization", "xw", kAnyLengths, rmsNormalization},
      // ONNX Runtime puts this op of its own in the default domain.
      {"SimplifiedLayerNormalization", "xw", kAnyLengths, rmsNormalization, 2},
      {"com.microsoft.EmbedLayerNormalization", "sSwwWwwSS", kPerShape, embedLayerNormalization, 3},
      {"com.microsoft.SkipLayerNormalization", "xawWW", kAnyLengths,
       [](OpNode& node) { return skipNormalization(node, true); }, 4},
      {"com.microsoft.SkipSimplifiedLayerNormalization", "xawW", kAnyLengths,
       [](OpNode& node) { return skipNormalization(node, false); }, 4},

      {"Hardmax", "s", kPerShape, [](OpNode& node) { return overAxis(node, hardmax); }},
      {"LogSoftmax", "x", kAnyLengths, [](OpNode& node) { return overAxis(node, logSoftmax); }},
      {"Softmax", "x", kAnyLengths, [](OpNode& node) { return overAxis(node, softmax); }},
      {"NegativeLogLikelihoodLoss", "xsS", kPerShape,
       [](OpNode& node) { return classLoss(node, false); }},
      {"SoftmaxCrossEntropyLoss", "xsS", kPerShape,
       [](OpNode& node) { return classLoss(node, true); }, 2},
  };
}

}  // namespace weft::onnx
