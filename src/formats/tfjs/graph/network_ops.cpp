// Convolutions, pooling, normalizations and the ops on images.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/weft.h>

#include <numeric>

#include "base/fail.h"
#include "formats/tfjs/graph/op_table.h"
#include "runtime/interpreter.h"

namespace weft::tfjs {
namespace {

/// Where a node has its channels. The ops themselves always run with the channels last.
class ChannelLayout {
 public:
  explicit ChannelLayout(const NodeDef& node)
      : isFirst_(node.word("data_format", {"nhwc", "nchw", "ndhwc", "ncdhw", "nwc", "ncw"})
                     .starts_with("nc")) {}

  Tensor toLast(const Tensor& x) const { return moved(x, true); }
  Tensor fromLast(const Tensor& x) const { return moved(x, false); }

  /// A list that has `each` numbers for every axis, with those of the channels at the end.
  std::vector<int64_t> toLast(std::vector<int64_t> list, int each = 1) const {
    if (isFirst_ && std::ssize(list) > 2 * each) {
      std::rotate(list.begin() + each, list.begin() + 2 * each, list.end());
    }
    return list;
  }

 private:
  Tensor moved(const Tensor& x, bool isToLast) const {
    if (!isFirst_ || x.rank() < 3) return x;
    std::vector<int64_t> order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + 1, isToLast ? order.begin() + 2 : order.end() - 1, order.end());
    return transpose(x, order);
  }

  bool isFirst_;
};

/// The attributes that say how a window slides.
struct Sliding : ChannelLayout {
  Sliding(const NodeDef& node, int spatialAxes)
      : ChannelLayout(node),
        rank(spatialAxes),
        strides(spatial(node, "strides")),
        dilations(spatial(node, node.attributes.contains("rates") ? "rates" : "dilations")),
        pad(paddingOf(node)) {}

  /// From an attribute that also has a 1 for the batch and for the channels.
  Spatial spatial(const NodeDef& node, std::string_view key) const {
    const std::vector<int64_t> list = toLast(node.integers(key));
    if (list.empty()) return 1;
    if (std::ssize(list) != rank + 2 || list.front() != 1 || list.back() != 1) {
      refuseAttribute(key, fmt::to_string(fmt::join(node.integers(key), ",")));
    }
    return std::span(list).subspan(1, rank);
  }

  Padding paddingOf(const NodeDef& node) const {
    const std::string kind = node.word("padding", {"valid", "same", "explicit"});
    if (kind != "explicit") return kind;
    return pairsIn(toLast(node.integers("explicit_paddings"), 2));
  }

  int rank;
  Spatial strides;
  Spatial dilations;
  Padding pad;
};

/// What a fused node does after its product: a bias, an activation, or both.
class FusedOps {
 public:
  explicit FusedOps(const NodeDef& node) : alpha_(node.number("leakyrelu_alpha", 0.2)) {
    const std::vector<std::string>& all = node["fused_ops"].texts;
    std::vector<std::string> names(all.size());
    std::ranges::transform(all, names.begin(), lowerCase);
    std::erase_if(names, [](const std::string& name) { return name.empty() || name == "noop"; });
    hasBias_ = !names.empty() && names[0] == "biasadd";
    if (hasBias_) names.erase(names.begin());
    if (names.empty()) return;

    const std::map<std::string, Tensor (*)(const Tensor&)> kApart{
        {"tanh", tanh}, {"geluexact", gelu}, {"geluapproximate", geluTanh}};
    const auto kFused = wordsIn("linear relu relu6 elu prelu leakyrelu sigmoid");
    if (names.size() == 1 && kApart.contains(names[0])) {
      after_ = kApart.at(names[0]);
    } else if (names.size() == 1 && std::ranges::count(kFused, names[0]) > 0) {
      activation_ = Choice<fused::Activation>(names[0]);
    } else {
      refuseAttribute("fused_ops", fmt::to_string(fmt::join(all, ",")));
    }
  }

  template <class Options>
  Options addedTo(Options options, Inputs x) const {
    const bool hasSlopes = activation_ == fused::Activation::prelu;
    const size_t count = 2 + (hasBias_ ? 1 : 0) + (hasSlopes ? 1 : 0);
    if (x.size() != count) fail("fused_ops", "they need {} inputs, but have {}", count, x.size());
    if (hasBias_) options.bias = x[2];
    if (hasSlopes) options.preluActivationWeights = x.back();
    options.activation = activation_;
    options.leakyreluAlpha = alpha_;
    return options;
  }

  Tensor finish(const Tensor& y) const { return after_ != nullptr ? after_(y) : y; }

 private:
  bool hasBias_ = false;
  fused::Activation activation_ = fused::Activation::linear;
  double alpha_;
  Tensor (*after_)(const Tensor&) = nullptr;
};

using PlainConv = Tensor (*)(const Tensor&, const Tensor&, const Spatial&, const Padding&,
                             const ConvOptions&);
using FusedConv = Tensor (*)(const Tensor&, const Tensor&, const Spatial&, const Padding&,
                             const fused::ConvOptions&);
using TransposedConv = Tensor (*)(const Tensor&, const Tensor&, const Shape&, const Spatial&,
                                  const Padding&, const ConvOptions&);
using Pool = Tensor (*)(const Tensor&, const Spatial&, const Spatial&, const Padding&,
                        Choice<RoundingMode>);

template <PlainConv kConvolve, int kRank>
OneResult readConv(const NodeDef& node) {
  return [s = Sliding(node, kRank)](Inputs x) {
    return s.fromLast(
        kConvolve(s.toLast(x[0]), x[1], s.strides, s.pad, {.dilations = s.dilations}));
  };
}

template <FusedConv kConvolve>
OneResult readFusedConv(const NodeDef& node) {
  return [s = Sliding(node, 2), ops = FusedOps(node)](Inputs x) {
    auto options = ops.addedTo(fused::ConvOptions{.dilations = s.dilations}, x);
    if (Tensor& slopes = options.preluActivationWeights; slopes.defined() && slopes.rank() > 1) {
      slopes = s.toLast(slopes.rank() == 3 ? expandDims(slopes) : slopes);
    }
    return s.fromLast(ops.finish(kConvolve(s.toLast(x[0]), x[1], s.strides, s.pad, options)));
  };
}

OneResult readFusedMatMul(const NodeDef& node) {
  return [options = fused::MatMulOptions{node.flag("transpose_a"), node.flag("transpose_b")},
          ops = FusedOps(node)](Inputs x) {
    return ops.finish(fused::matMul(x[0], x[1], ops.addedTo(options, x)));
  };
}

OneResult readConv1d(const NodeDef& node) {
  return [layout = ChannelLayout(node), stride = node.integer("stride", 1),
          dilation = node.integer("dilation", 1),
          pad = node.word("padding", {"valid", "same"})](Inputs x) {
    return layout.fromLast(conv1d(layout.toLast(x[0]), x[1], stride, pad, {.dilations = dilation}));
  };
}

template <TransposedConv kConvolve, int kRank>
OneResult readTransposedConv(const NodeDef& node) {
  return [s = Sliding(node, kRank)](Inputs x) {
    return s.fromLast(kConvolve(s.toLast(x[2]), x[1], s.toLast(integersIn(x[0])), s.strides, s.pad,
                                {.dilations = s.dilations}));
  };
}

template <Pool kPool, int kRank>
OneResult readPool(const NodeDef& node) {
  const Sliding s(node, kRank);
  return [s, size = s.spatial(node, "ksize")](Inputs x) {
    return s.fromLast(kPool(s.toLast(x[0]), size, s.strides, s.pad, RoundingMode::floor));
  };
}

ManyResults readPoolWithArgmax(const NodeDef& node) {
  const Sliding s(node, 2);
  return [s, size = s.spatial(node, "ksize"),
          inBatch = node.flag("include_batch_in_index")](Inputs x) {
    const auto [maxima, places] = maxPoolWithArgmax(x[0], size, s.strides, s.pad, inBatch);
    return Tensors{maxima, places};
  };
}

OneResult readDilation(const NodeDef& node) {
  return [s = Sliding(node, 2)](Inputs x) {
    return dilation2d(x[0], x[1], s.strides, s.pad, s.dilations);
  };
}

OneResult readPatches(const NodeDef& node) {
  const Sliding s(node, 2);
  const bool pads = node.word("padding", {"valid", "same"}) == "same";
  const Spatial size = s.spatial(node, "ksizes");
  for (const Spatial& list : {size, s.strides, s.dilations}) {
    if (std::ranges::min(list) < 1 || std::ranges::max(list) > INT16_MAX) {
      fail("attributes", "ksizes, strides and rates must be from 1 to {}", INT16_MAX);
    }
  }
  return [s, size, pads](Inputs x) {
    Tensor patches = ensureShape(x[0], {-1, -1, -1, -1});
    // Gathering along the width and then the height leaves [batch, y, row, x, column, channel].
    for (const int axis : {2, 1}) {
      const auto along = [&](const Spatial& list) {
        return axis == 1 ? list.front() : list.back();
      };
      const int64_t stride = along(s.strides);
      const int64_t span = (along(size) - 1) * along(s.dilations) + 1;
      const int64_t length = patches.shape()[axis];
      const int64_t count = std::max<int64_t>((length - (pads ? 1 : span) + stride) / stride, 0);
      const int64_t more = std::max<int64_t>((count - 1) * stride + span - length, 0);
      Padding::Pairs pairs(patches.rank());
      pairs[axis] = {more / 2, more - more / 2};
      const Tensor places = expandDims(range(0, count * stride, stride, DType::int32), 1) +
                            range(0, span, along(s.dilations), DType::int32);
      patches = gather(pad(patches, pairs), places, axis);
    }
    patches = transpose(patches, {0, 1, 3, 2, 4, 5});
    const Shape& shape = patches.shape();
    return reshape(patches, {shape[0], shape[1], shape[2], shape.elements(3, 6)});
  };
}

OneResult readBiasAdd(const NodeDef& node) {
  return [layout = ChannelLayout(node)](Inputs x) {
    return layout.fromLast(layout.toLast(x[0]) + x[1]);
  };
}

/// The variance of the whole population, from that of the batch.
Tensors unbiasedVariance(Inputs x) {
  const double count = static_cast<double>(x[0].shape().elements(0, x[0].rank() - 1));
  return {x[1] * (count / std::max(count - 1, 1.0))};
}

/// In training it takes the statistics of the batch itself, as instance normalization does.
ManyResults readBatchNorm(const NodeDef& node) {
  return [layout = ChannelLayout(node), epsilon = node.number("epsilon", 0.001),
          isTraining = node.flag("is_training"),
          share = node.number("exponential_avg_factor", 1)](Inputs x) {
    const Tensor input = layout.toLast(x[0]);
    const BatchNormOptions options{x[2], x[1], epsilon};
    if (!isTraining && x[3].size() > 0) {
      return Tensors{
          layout.fromLast(batchNorm(input, x[3], x[4], options)), x[3], x[4], x[3], x[4], x[4]};
    }
    std::vector<int64_t> axes(std::max(input.rank() - 1, 0));
    std::iota(axes.begin(), axes.end(), 0);
    const Tensor center = mean(input, axes);
    const Tensor variance = mean(squaredDifference(input, center), axes);
    const auto running = [&](const Tensor& before, const Tensor& now) {
      return share == 1 ? now : before + share * (now - before);
    };
    return Tensors{layout.fromLast(batchNorm(input, center, variance, options)),
                   running(x[3], center),
                   running(x[4], runtime::perShape(unbiasedVariance, {input, variance})[0]),
                   center,
                   variance,
                   variance};
  };
}

OneResult readLocalResponse(const NodeDef& node) {
  const LocalResponseNormalizationOptions options{node.integer("depth_radius", 5),
                                                  node.number("bias", 1), node.number("alpha", 1),
                                                  node.number("beta", 0.5)};
  return [options](Inputs x) { return localResponseNormalization(x[0], options); };
}

template <Tensor (*kResize)(const Tensor&, const PerAxis&, const image::ResizeOptions&)>
OneResult readResize(const NodeDef& node) {
  const image::ResizeOptions options{node.flag("align_corners"), node.flag("half_pixel_centers")};
  return [options](Inputs x) { return kResize(x[0], integersIn(x[1]), options); };
}

OneResult readCrop(const NodeDef& node) {
  const image::CropOptions options{node.word("method", {"bilinear", "nearest"}),
                                   node.number("extrapolation_value", 0)};
  return [options](Inputs x) {
    return image::cropAndResize(x[0], x[1], x[2], integersIn(x[3]), options);
  };
}

OneResult readTransform(const NodeDef& node) {
  return [method = node.word("interpolation", {"nearest", "bilinear"}),
          mode = node.word("fill_mode", {"constant", "reflect", "wrap", "nearest"})](Inputs x) {
    const double outside = x.size() == 4 ? numberIn(x[3]) : 0;
    return image::transform(x[0], x[1],
                            image::TransformOptions{method, mode, outside, integersIn(x[2])});
  };
}

double leastScoreIn(Inputs x) {
  return x.size() > 4 ? numberIn(x[4]) : -std::numeric_limits<double>::infinity();
}

Tensor suppress(Inputs x) {
  return image::nonMaxSuppression(x[0], x[1], integerIn(x[2]),
                                  image::SuppressionOptions{numberIn(x[3]), leastScoreIn(x)});
}

/// V4 gives the indices and their count, and V5 the scores between the two.
ManyResults readCountedSuppression(const NodeDef& node) {
  return [pads = node.flag("pad_to_max_output_size")](Inputs x) {
    const bool isSoft = x.size() == 6;
    const int64_t most = integerIn(x[2]);
    auto [indices, scores] = image::nonMaxSuppressionWithScore(
        x[0], x[1], most,
        image::SoftSuppressionOptions{numberIn(x[3]), leastScoreIn(x),
                                      isSoft ? numberIn(x[5]) : 0});
    const Tensor count = scalar(indices.size(), DType::int32);
    const Padding::Pairs room{{0, pads ? most - indices.size() : 0}};
    if (!isSoft) return Tensors{pad(indices, room), count};
    return Tensors{pad(indices, room), pad(scores, room), count};
  };
}

}  // namespace

OpRows networkOps() {
  constexpr Tracing kAnyLengths = Tracing::anyLengths;
  constexpr Tracing kPerShape = Tracing::perShape;
  return {
      {"BiasAdd", 2, readBiasAdd, kAnyLengths},
      {"Conv1D", 2, readConv1d},
      {"Conv2D", 2, readConv<conv2d, 2>, kAnyLengths},
      {"Conv2DBackpropInput", 3, readTransposedConv<conv2dTranspose, 2>},
      {"Conv3D", 2, readConv<conv3d, 3>, kAnyLengths},
      {"Conv3DBackpropInputV2", 3, readTransposedConv<conv3dTranspose, 3>},
      {"DepthwiseConv2d DepthwiseConv2dNative", 2, readConv<depthwiseConv2d, 2>, kAnyLengths},
      {"FusedDepthwiseConv2dNative", {2, 4}, readFusedConv<fused::depthwiseConv2d>, kAnyLengths},
      {"_FusedConv2D", {2, Arity::kAny}, readFusedConv<fused::conv2d>, kAnyLengths},
      {"_FusedMatMul", {2, Arity::kAny}, readFusedMatMul, kAnyLengths},

      {"AvgPool", 1, readPool<avgPool, 2>, kAnyLengths},
      {"AvgPool3D", 1, readPool<avgPool3d, 3>, kAnyLengths},
      {"Dilation2D", 2, readDilation},
      {"ExtractImagePatches", 1, readPatches},
      {"MaxPool", 1, readPool<maxPool, 2>, kAnyLengths},
      {"MaxPool3D", 1, readPool<maxPool3d, 3>, kAnyLengths},
      {"MaxPoolWithArgmax", 1, readPoolWithArgmax, kPerShape, "output argmax"},

      {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", 5, readBatchNorm, kAnyLengths,
       "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"},
      {"LogSoftmax", 1, [](Inputs x) { return logSoftmax(x[0]); }, kAnyLengths},
      {"LRN", 1, readLocalResponse},
      {"Softmax", 1, [](Inputs x) { return softmax(x[0]); }, kAnyLengths},

      {"CropAndResize", 4, readCrop},
      {"ImageProjectiveTransformV2", 3, readTransform},
      {"ImageProjectiveTransformV3", 4, readTransform},
      {"NonMaxSuppressionV2", 4, suppress},
      {"NonMaxSuppressionV3", 5, suppress},
      {"NonMaxSuppressionV4", 5, readCountedSuppression, kPerShape,
       "selected_indices valid_outputs"},
      {"NonMaxSuppressionV5", 6, readCountedSuppression, kPerShape,
       "selected_indices selected_scores valid_outputs"},
      {"ResizeBilinear", 2, readResize<image::resizeBilinear>},
      {"ResizeNearestNeighbor", 2, readResize<image::resizeNearestNeighbor>},
  };
}

}  // namespace weft::tfjs
