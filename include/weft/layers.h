// The layers of neural networks, with tfjs's names and with Keras 3's results and weights.
// The first axis of every input is the batch. See docs/cpp-layers.md.
#pragma once

#include <weft/layer.h>
#include <weft/window.h>

namespace weft::layers {

/// Any function of one tensor, or a name: "linear", "relu", "relu6", "leakyRelu", "elu", "selu",
/// "gelu", "sigmoid", "hardSigmoid", "tanh", "softmax", "logSoftmax", "softplus", "softsign",
/// "swish", "hardSwish", "mish" or "exponential".
class Activation {
 public:
  template <std::convertible_to<std::string_view> Name>
  Activation(const Name& name) : name_(name), function_(named(name_)) {}
  template <std::invocable<const Tensor&> F>
  Activation(F function) : function_(std::move(function)) {}

  Tensor operator()(const Tensor& x) const { return function_(x); }

  /// Empty for a function.
  const std::string& name() const { return name_; }

 private:
  static std::function<Tensor(const Tensor&)> named(std::string_view name);

  std::string name_;
  std::function<Tensor(const Tensor&)> function_;
};

/// Each layer in turn, on the outputs and masks of the one before.
Layer sequential(const std::vector<Layer>& layers);

/// A layer on each step of [batch, steps, ...], with one set of weights.
Layer timeDistributed(const Layer& layer);

struct DenseArgs {
  Activation activation = "linear";
  bool useBias = true;
  WeightOptions kernel = {};
  WeightOptions bias = {};
};

/// activation(x · kernel + bias), along the last axis.
Layer dense(int64_t units, const DenseArgs& args = {});

struct EmbeddingArgs {
  bool maskZero = false;  ///< Whether the id 0 is padding, which later layers skip.
  WeightOptions embeddings = {};
};

/// A vector for each id below `inputDim`.
Layer embedding(int64_t inputDim, int64_t outputDim, const EmbeddingArgs& args = {});

/// Masks and zeroes the steps at which every feature is `maskValue`.
Layer masking(double maskValue = 0);

Layer activation(const Activation& function);
Layer leakyReLU(double alpha = 0.3);
Layer elu(double alpha = 1);
Layer softmax(int axis = -1);

struct ReLUArgs {
  std::optional<double> maxValue = {};
  double negativeSlope = 0;
  double threshold = 0;
};
Layer reLU(const ReLUArgs& args = {});

/// A leaky ReLU that learns a slope for each feature, or one along each of `sharedAxes`.
Layer prelu(const std::vector<int>& sharedAxes = {}, const WeightOptions& alpha = {});

/// These act only while training. In `noiseShape`, -1 stands for the input's length.
Layer dropout(double rate, const Shape& noiseShape = {});
Layer spatialDropout1d(double rate);
Layer spatialDropout2d(double rate, DataFormat dataFormat = DataFormat::channelsLast);
Layer gaussianNoise(double stddev);
Layer gaussianDropout(double rate);

struct ConvArgs {
  Spatial strides = 1;
  std::string padding = "valid";  ///< Or "same", or along one axis "causal".
  DataFormat dataFormat = DataFormat::channelsLast;
  Spatial dilationRate = 1;
  int64_t groups = 1;           ///< For `conv1d`, `conv2d` and `conv3d` alone.
  int64_t depthMultiplier = 1;  ///< For depthwise and separable convolutions alone.
  Activation activation = "linear";
  bool useBias = true;
  WeightOptions kernel = {};
  WeightOptions pointwiseKernel = {};  ///< A separable convolution's second.
  WeightOptions bias = {};
};

Layer conv1d(int64_t filters, int64_t kernelSize, const ConvArgs& args = {});
Layer conv2d(int64_t filters, const Spatial& kernelSize, const ConvArgs& args = {});
Layer conv3d(int64_t filters, const Spatial& kernelSize, const ConvArgs& args = {});
Layer conv1dTranspose(int64_t filters, int64_t kernelSize, const ConvArgs& args = {});
Layer conv2dTranspose(int64_t filters, const Spatial& kernelSize, const ConvArgs& args = {});
Layer conv3dTranspose(int64_t filters, const Spatial& kernelSize, const ConvArgs& args = {});
Layer depthwiseConv1d(int64_t kernelSize, const ConvArgs& args = {});
Layer depthwiseConv2d(const Spatial& kernelSize, const ConvArgs& args = {});
Layer separableConv1d(int64_t filters, int64_t kernelSize, const ConvArgs& args = {});
Layer separableConv2d(int64_t filters, const Spatial& kernelSize, const ConvArgs& args = {});

struct PoolingArgs {
  Spatial strides = {};           ///< By default, the pool's size.
  std::string padding = "valid";  ///< Or "same".
  DataFormat dataFormat = DataFormat::channelsLast;
};

Layer maxPooling1d(int64_t poolSize = 2, const PoolingArgs& args = {});
Layer maxPooling2d(const Spatial& poolSize = 2, const PoolingArgs& args = {});
Layer maxPooling3d(const Spatial& poolSize = 2, const PoolingArgs& args = {});
Layer averagePooling1d(int64_t poolSize = 2, const PoolingArgs& args = {});
Layer averagePooling2d(const Spatial& poolSize = 2, const PoolingArgs& args = {});
Layer averagePooling3d(const Spatial& poolSize = 2, const PoolingArgs& args = {});

struct GlobalPoolingArgs {
  DataFormat dataFormat = DataFormat::channelsLast;
  bool keepDims = false;
};

/// Of these, only `globalAveragePooling1d` skips masked steps.
Layer globalMaxPooling1d(const GlobalPoolingArgs& args = {});
Layer globalMaxPooling2d(const GlobalPoolingArgs& args = {});
Layer globalMaxPooling3d(const GlobalPoolingArgs& args = {});
Layer globalAveragePooling1d(const GlobalPoolingArgs& args = {});
Layer globalAveragePooling2d(const GlobalPoolingArgs& args = {});
Layer globalAveragePooling3d(const GlobalPoolingArgs& args = {});

struct BatchNormalizationArgs {
  int axis = -1;
  double momentum = 0.99;
  double epsilon = 1e-3;
  bool center = true;
  bool scale = true;
  WeightOptions gamma = {};
  WeightOptions beta = {};
};

/// It goes by the batch's moments while it trains and isn't frozen, and otherwise by their
/// averages.
Layer batchNormalization(const BatchNormalizationArgs& args = {});

struct NormalizationArgs {
  std::vector<int> axes = {-1};  ///< For groups, the one axis of the channels.
  double epsilon = 1e-3;
  bool center = true;
  bool scale = true;
  WeightOptions gamma = {};
  WeightOptions beta = {};
};

Layer layerNormalization(const NormalizationArgs& args = {});
Layer groupNormalization(int64_t groups, const NormalizationArgs& args = {});
Layer rmsNormalization(double epsilon = 1e-6, const WeightOptions& scale = {});

struct RecurrentArgs {
  Activation activation = "tanh";
  Activation recurrentActivation = "sigmoid";
  bool useBias = true;
  bool unitForgetBias = true;  ///< Whether an LSTM's forget gate starts with a bias of 1.
  bool resetAfter = true;      ///< Whether a GRU's reset gate acts after the state's product.
  double dropout = 0;
  double recurrentDropout = 0;
  bool returnSequences = false;  ///< Whether it gives every step's output, or the last.
  bool returnState = false;      ///< Whether the last states are further outputs.
  bool goBackwards = false;
  bool zeroOutputForMask = false;  ///< Whether a masked step gives zeros, or the output before.
  WeightOptions kernel = {};
  WeightOptions recurrentKernel = {};
  WeightOptions bias = {};
};

enum class MergeMode : uint8_t { concat, sum, mul, average, none };

/// It takes [batch, steps, features], and then perhaps the first states: h, and for an LSTM c.
class RecurrentLayer : public Layer {
 public:
  enum class Cell : uint8_t { simple, gru, lstm };
  RecurrentLayer(Cell cell, int64_t units, const RecurrentArgs& args);

 private:
  friend Layer bidirectional(const RecurrentLayer& layer, MergeMode mergeMode);
  Cell cell_;
  int64_t units_;
  RecurrentArgs args_;
};

RecurrentLayer simpleRNN(int64_t units, const RecurrentArgs& args = {});
RecurrentLayer gru(int64_t units, const RecurrentArgs& args = {});
RecurrentLayer lstm(int64_t units, const RecurrentArgs& args = {});

/// Two new layers like this one, "forward" and "backward". The forward one's states come first.
Layer bidirectional(const RecurrentLayer& layer, MergeMode mergeMode = MergeMode::concat);

struct AttentionArgs {
  std::optional<int64_t> valueDim = {};   ///< By default, `keyDim`.
  std::optional<int64_t> outputDim = {};  ///< By default, the query's last length.
  double dropout = 0;
  bool useBias = true;
  bool causal = false;  ///< Whether query i sees only the keys up to i.
  WeightOptions kernel = {};
  WeightOptions bias = {};
};

/// It takes a query, a value and a key, each [batch, steps, features] and by default the one
/// before. Bools [batch, queries, keys] may follow them, which say what each query sees.
Layer multiHeadAttention(int64_t numHeads, int64_t keyDim, const AttentionArgs& args = {});

/// These join several inputs. One of lower rank gets new axes after its batch.
Layer add();
Layer subtract();
Layer multiply();
Layer average();
Layer maximum();
Layer minimum();
Layer concatenate(int axis = -1);

/// For each example, the products of two inputs along an axis of each. `normalize` gives cosines.
Layer dot(std::array<int, 2> axes, bool normalize = false);

/// The shape leaves the batch out, and so do the axes, which count from 1.
Layer flatten(DataFormat dataFormat = DataFormat::channelsLast);
Layer reshape(const Shape& targetShape);
Layer permute(const std::vector<int>& dims);
Layer repeatVector(int64_t n);

/// {before, after} for each spatial axis, or one pair for all.
Layer zeroPadding1d(const Padding::Pairs& padding);
Layer zeroPadding2d(const Padding::Pairs& padding, DataFormat format = DataFormat::channelsLast);
Layer zeroPadding3d(const Padding::Pairs& padding, DataFormat format = DataFormat::channelsLast);
Layer cropping1d(const Padding::Pairs& cropping);
Layer cropping2d(const Padding::Pairs& cropping, DataFormat format = DataFormat::channelsLast);
Layer cropping3d(const Padding::Pairs& cropping, DataFormat format = DataFormat::channelsLast);

enum class Interpolation : uint8_t { nearest, bilinear };

Layer upSampling1d(int64_t size = 2);
Layer upSampling2d(const Spatial& size = 2, Interpolation interpolation = Interpolation::nearest,
                   DataFormat format = DataFormat::channelsLast);
Layer upSampling3d(const Spatial& size = 2, DataFormat format = DataFormat::channelsLast);

}  // namespace weft::layers
