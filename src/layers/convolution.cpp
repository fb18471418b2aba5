// Convolutions and pooling. One spatial axis is computed as two, of which the first has length 1.
#include <weft/arrange.h>
#include <weft/conv.h>
#include <weft/pool.h>
#include <weft/reduce.h>

#include "layers/arguments.h"

namespace weft::layers {
namespace {

enum class ConvKind : uint8_t { plain, transposed, depthwise, separable };

Spatial atLeastTwo(Spatial numbers) {
  if (numbers.size() == 1) numbers.insert(numbers.begin(), 1);
  return numbers;
}

void expectPadding(std::string_view kind, const std::string& padding, bool mayBeCausal) {
  if (padding == "valid" || padding == "same" || (mayBeCausal && padding == "causal")) return;
  fail(kind, "padding must be 'valid'{} or 'same', but is '{}'", mayBeCausal ? ", 'causal'" : "",
       padding);
}

struct Convolution {
  std::string_view name;
  ConvKind kind;
  int64_t filters;
  Spatial window;
  ConvArgs args;

  /// Its first axes are the window's.
  Tensor kernel(const Call& call, std::string_view weight, const Spatial& sizes, int64_t in,
                int64_t out, const WeightOptions& options) const {
    Shape shape = sizes;
    shape.append(in);
    shape.append(out);
    const Tensor value = call.weight(weight, shape, options);
    return window.size() == 1 ? value.expandDims(0) : value;
  }

  Shape transposedShape(Shape shape) const {
    const Spatial sizes = atLeastTwo(window);
    for (size_t i = 0; i < sizes.size(); ++i) {
      int64_t& length = shape[static_cast<int>(i) + 1];
      length *= args.strides[i];
      const int64_t reach = (sizes[i] - 1) * args.dilationRate[i] + 1;
      if (args.padding == "valid") length += std::max<int64_t>(reach - args.strides[i], 0);
    }
    shape[-1] = filters;
    return shape;
  }

  Tensor slide(const Call& call, const Tensor& x) const {
    const int64_t channels = x.shape()[-1];
    const bool is3d = window.size() == 3;
    const Spatial& strides = args.strides;
    const ConvOptions options{.dilations = args.dilationRate};
    const Padding pad = args.padding == "causal"
                            ? Padding({{0, 0}, {(window[0] - 1) * args.dilationRate[1], 0}})
                            : Padding(args.padding);
    if (kind == ConvKind::plain) {
      if (channels % args.groups != 0) {
        fail(name, "{} channels don't split into {} groups", channels, args.groups);
      }
      const Tensor w = kernel(call, "kernel", window, channels / args.groups, filters, args.kernel);
      return is3d ? weft::conv3d(x, w, strides, pad, options)
                  : weft::conv2d(x, w, strides, pad, options);
    }
    if (kind == ConvKind::transposed) {
      const Tensor w = kernel(call, "kernel", window, filters, channels, args.kernel);
      const Shape shape = transposedShape(x.shape());
      return is3d ? weft::conv3dTranspose(x, w, shape, strides, pad, options)
                  : weft::conv2dTranspose(x, w, shape, strides, pad, options);
    }
    const bool isSeparable = kind == ConvKind::separable;
    const Tensor w = kernel(call, isSeparable ? "depthwise_kernel" : "kernel", window, channels,
                            args.depthMultiplier, args.kernel);
    const Tensor y = weft::depthwiseConv2d(x, w, strides, pad, options);
    if (!isSeparable) return y;
    const Tensor mix = kernel(call, "pointwise_kernel", std::vector<int64_t>(window.size(), 1),
                              y.shape()[-1], filters, args.pointwiseKernel);
    return weft::conv2d(y, mix, 1, "valid");
  }

  Tensor operator()(const Call& call, const Tensor& input) const {
    const Tensor x = input.cast(DType::float32);
    Tensor y = window.size() == 1 ? slide(call, x.expandDims(1)).squeeze(1) : slide(call, x);
    if (args.useBias) y += call.weight("bias", {y.shape()[-1]}, args.bias, initializers::zeros());
    return args.activation(y);
  }
};

Layer convolution(std::string_view name, ConvKind kind, int rank, int64_t filters,
                  const Spatial& kernelSize, ConvArgs args) {
  expectCount(name, "filters", filters);
  expectCount(name, "groups", args.groups);
  expectCount(name, "depthMultiplier", args.depthMultiplier);
  expectPadding(name, args.padding, rank == 1 && kind != ConvKind::transposed);
  if (kind != ConvKind::plain && args.groups != 1) fail(name, "it takes no groups");
  if (kind < ConvKind::depthwise && args.depthMultiplier != 1) {
    fail(name, "it takes no depthMultiplier");
  }
  if (filters % args.groups != 0) {
    fail(name, "{} filters don't split into {} groups", filters, args.groups);
  }
  args.strides = atLeastTwo(perSpatialAxis(name, "strides", args.strides, rank));
  args.dilationRate = atLeastTwo(perSpatialAxis(name, "dilationRate", args.dilationRate, rank));
  const Spatial window = perSpatialAxis(name, "kernelSize", kernelSize, rank);
  return spatial(name, rank, args.dataFormat, Convolution{name, kind, filters, window, args});
}

Layer pooling(std::string_view name, PoolingType type, int rank, const Spatial& poolSize,
              const PoolingArgs& args) {
  expectPadding(name, args.padding, false);
  const Spatial size = atLeastTwo(perSpatialAxis(name, "poolSize", poolSize, rank));
  const Spatial strides =
      args.strides.empty() ? size : atLeastTwo(perSpatialAxis(name, "strides", args.strides, rank));
  const auto summarise = [=](const Tensor& x) {
    if (type == PoolingType::max) {
      return rank == 3 ? maxPool3d(x, size, strides, args.padding)
                       : maxPool(x, size, strides, args.padding);
    }
    return rank == 3 ? avgPool3d(x, size, strides, args.padding)
                     : avgPool(x, size, strides, args.padding);
  };
  return spatial(name, rank, args.dataFormat, [=](const Call&, const Tensor& input) {
    const Tensor x = input.cast(DType::float32);
    return rank == 1 ? summarise(x.expandDims(1)).squeeze(1) : summarise(x);
  });
}

Layer globalPooling(std::string_view name, PoolingType type, int rank,
                    const GlobalPoolingArgs& args) {
  return spatial(name, rank, args.dataFormat, [=](const Call& call, const Tensor& x) {
    const std::vector<int> axes = axesBetween(1, rank + 1);
    if (type == PoolingType::max) return max(x, axes, args.keepDims);
    if (rank > 1 || !call.mask().defined()) return mean(x, axes, args.keepDims);
    const Tensor isReal = maskFor(call.mask(), x);
    return divNoNan(sum(where(isReal, x, 0), axes, args.keepDims),
                    sum(isReal.cast(DType::float32), axes, args.keepDims));
  });
}

}  // namespace

Layer conv1d(int64_t filters, int64_t kernelSize, const ConvArgs& args) {
  return convolution("conv1d", ConvKind::plain, 1, filters, kernelSize, args);
}
Layer conv2d(int64_t filters, const Spatial& kernelSize, const ConvArgs& args) {
  return convolution("conv2d", ConvKind::plain, 2, filters, kernelSize, args);
}
Layer conv3d(int64_t filters, const Spatial& kernelSize, const ConvArgs& args) {
  return convolution("conv3d", ConvKind::plain, 3, filters, kernelSize, args);
}

Layer conv1dTranspose(int64_t filters, int64_t kernelSize, const ConvArgs& args) {
  return convolution("conv1dTranspose", ConvKind::transposed, 1, filters, kernelSize, args);
}
Layer conv2dTranspose(int64_t filters, const Spatial& kernelSize, const ConvArgs& args) {
  return convolution("conv2dTranspose", ConvKind::transposed, 2, filters, kernelSize, args);
}
Layer conv3dTranspose(int64_t filters, const Spatial& kernelSize, const ConvArgs& args) {
  return convolution("conv3dTranspose", ConvKind::transposed, 3, filters, kernelSize, args);
}

Layer depthwiseConv1d(int64_t kernelSize, const ConvArgs& args) {
  return convolution("depthwiseConv1d", ConvKind::depthwise, 1, 1, kernelSize, args);
}
Layer depthwiseConv2d(const Spatial& kernelSize, const ConvArgs& args) {
  return convolution("depthwiseConv2d", ConvKind::depthwise, 2, 1, kernelSize, args);
}

Layer separableConv1d(int64_t filters, int64_t kernelSize, const ConvArgs& args) {
  return convolution("separableConv1d", ConvKind::separable, 1, filters, kernelSize, args);
}
Layer separableConv2d(int64_t filters, const Spatial& kernelSize, const ConvArgs& args) {
  return convolution("separableConv2d", ConvKind::separable, 2, filters, kernelSize, args);
}

Layer maxPooling1d(int64_t poolSize, const PoolingArgs& args) {
  return pooling("maxPooling1d", PoolingType::max, 1, poolSize, args);
}
Layer maxPooling2d(const Spatial& poolSize, const PoolingArgs& args) {
  return pooling("maxPooling2d", PoolingType::max, 2, poolSize, args);
}
Layer maxPooling3d(const Spatial& poolSize, const PoolingArgs& args) {
  return pooling("maxPooling3d", PoolingType::max, 3, poolSize, args);
}
Layer averagePooling1d(int64_t poolSize, const PoolingArgs& args) {
  return pooling("averagePooling1d", PoolingType::avg, 1, poolSize, args);
}
Layer averagePooling2d(const Spatial& poolSize, const PoolingArgs& args) {
  return pooling("averagePooling2d", PoolingType::avg, 2, poolSize, args);
}
Layer averagePooling3d(const Spatial& poolSize, const PoolingArgs& args) {
  return pooling("averagePooling3d", PoolingType::avg, 3, poolSize, args);
}

Layer globalMaxPooling1d(const GlobalPoolingArgs& args) {
  return globalPooling("globalMaxPooling1d", PoolingType::max, 1, args);
}
Layer globalMaxPooling2d(const GlobalPoolingArgs& args) {
  return globalPooling("globalMaxPooling2d", PoolingType::max, 2, args);
}
Layer globalMaxPooling3d(const GlobalPoolingArgs& args) {
  return globalPooling("globalMaxPooling3d", PoolingType::max, 3, args);
}
Layer globalAveragePooling1d(const GlobalPoolingArgs& args) {
  return globalPooling("globalAveragePooling1d", PoolingType::avg, 1, args);
}
Layer globalAveragePooling2d(const GlobalPoolingArgs& args) {
  return globalPooling("globalAveragePooling2d", PoolingType::avg, 2, args);
}
Layer globalAveragePooling3d(const GlobalPoolingArgs& args) {
  return globalPooling("globalAveragePooling3d", PoolingType::avg, 3, args);
}

}  // namespace weft::layers
