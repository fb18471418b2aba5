// Ops as methods of a Tensor or a Variable, as in tfjs: `a.op(b)` is `op(a, b)`.
#pragma once

#include <weft/dtype.h>
#include <weft/shape.h>
#include <weft/window.h>

namespace weft {

class Tensor;
using Tensors = std::vector<Tensor>;

// What these ops take and give. Each is defined beside its op.
struct BatchNormOptions;
struct ConvOptions;
struct LocalResponseNormalizationOptions;
struct NormOrder;
struct PoolOptions;
struct ScanOptions;
struct StridedSliceOptions;
struct ValuesAndIndices;
enum class PoolingType;
namespace image {
struct ResizeOptions;
}

template <class Self>
class Chained {
 public:
#define WEFT_UNARY(name, ...) Tensor name() const;
#define WEFT_BINARY(name, ...) Tensor name(const Tensor& b) const;
#define WEFT_OTHER(...)
#include <weft/elementwise.def>
  Tensor leakyRelu(double alpha = 0.2) const;
  Tensor step(double alpha = 0) const;
  Tensor clipByValue(double low, double high) const;
  /// This tensor where `condition` holds, and `b` elsewhere.
  Tensor where(const Tensor& condition, const Tensor& b) const;
  Tensor cast(DType dtype) const;
  Tensor real() const;
  Tensor imag() const;
#define WEFT_STRICT(name) Tensor name##Strict(const Tensor& b) const;
#include <weft/strict.def>

  Tensor sum(const Axes& axes = {}, bool keepDims = false) const;
  Tensor mean(const Axes& axes = {}, bool keepDims = false) const;
  Tensor prod(const Axes& axes = {}, bool keepDims = false) const;
  Tensor min(const Axes& axes = {}, bool keepDims = false) const;
  Tensor max(const Axes& axes = {}, bool keepDims = false) const;
  Tensor all(const Axes& axes = {}, bool keepDims = false) const;
  Tensor any(const Axes& axes = {}, bool keepDims = false) const;
  Tensor argMin(int axis = 0) const;
  Tensor argMax(int axis = 0) const;

  Tensor reshape(const Shape& shape) const;
  Tensor expandDims(int axis = 0) const;
  Tensor squeeze(const Axes& axes = {}) const;
  Tensor broadcastTo(const Shape& shape) const;
  Tensor transpose(const Axes& order = {}) const;
  Tensor slice(const PerAxis& begin, const PerAxis& size = {}) const;
  Tensor pad(const std::vector<std::array<int64_t, 2>>& paddings, double value = 0) const;
  Tensor concat(const Tensor& other, int axis = 0) const;
  Tensor gather(const Tensor& indices, int axis = 0, int batchDims = 0) const;
  Tensor oneHot(int64_t depth, double on = 1, double off = 0, DType dtype = DType::int32) const;
  Tensor zerosLike() const;
  Tensor onesLike() const;
  Tensor stack(const Tensor& other, int axis = 0) const;
  /// The same elements along one axis.
  Tensor flatten() const;
  Tensor tile(const PerAxis& reps) const;
  Tensor reverse(const Axes& axes = {}) const;
  Tensor stridedSlice(const PerAxis& begin, const PerAxis& end, const PerAxis& strides = {}) const;
  Tensor stridedSlice(const PerAxis& begin, const PerAxis& end, const PerAxis& strides,
                      const StridedSliceOptions& options) const;
  Tensor mirrorPad(const std::vector<std::array<int64_t, 2>>& paddings,
                   std::string_view mode) const;
  Tensors unstack(int axis = 0) const;
  Tensors split(int64_t count, int axis = 0) const;
  Tensors split(std::span<const int64_t> sizes, int axis = 0) const;
  Tensors split(std::initializer_list<int64_t> sizes, int axis = 0) const;
  Tensor spaceToBatchND(const PerAxis& blockShape,
                        const std::vector<std::array<int64_t, 2>>& paddings) const;
  Tensor batchToSpaceND(const PerAxis& blockShape,
                        const std::vector<std::array<int64_t, 2>>& crops) const;
  Tensor depthToSpace(int64_t blockSize, DataFormat dataFormat = DataFormat::channelsLast) const;
  Tensor clone() const;

  Tensor logSumExp(const Axes& axes = {}, bool keepDims = false) const;
  Tensor euclideanNorm(const Axes& axes = {}, bool keepDims = false) const;
  Tensor norm() const;
  Tensor norm(const NormOrder& ord, const Axes& axes = {}, bool keepDims = false) const;
  Tensor cumsum(int axis = 0) const;
  Tensor cumsum(int axis, const ScanOptions& options) const;
  Tensor cumprod(int axis = 0) const;
  Tensor cumprod(int axis, const ScanOptions& options) const;
  Tensor unsortedSegmentSum(const Tensor& segmentIds, int64_t numSegments) const;
  ValuesAndIndices topk(int64_t k = 1, bool sorted = true) const;
  ValuesAndIndices unique(int axis = 0) const;

  Tensor matMul(const Tensor& b, bool transposeA = false, bool transposeB = false) const;
  Tensor dot(const Tensor& b) const;
  Tensor conv1d(const Tensor& filter, int64_t stride, const Padding& pad) const;
  Tensor conv1d(const Tensor& filter, int64_t stride, const Padding& pad,
                const ConvOptions& options) const;
  Tensor conv2d(const Tensor& filter, const Spatial& strides, const Padding& pad) const;
  Tensor conv2d(const Tensor& filter, const Spatial& strides, const Padding& pad,
                const ConvOptions& options) const;
  Tensor conv2dTranspose(const Tensor& filter, const Shape& outputShape, const Spatial& strides,
                         const Padding& pad) const;
  Tensor conv2dTranspose(const Tensor& filter, const Shape& outputShape, const Spatial& strides,
                         const Padding& pad, const ConvOptions& options) const;
  Tensor depthwiseConv2d(const Tensor& filter, const Spatial& strides, const Padding& pad) const;
  Tensor depthwiseConv2d(const Tensor& filter, const Spatial& strides, const Padding& pad,
                         const ConvOptions& options) const;
  Tensor separableConv2d(const Tensor& depthwiseFilter, const Tensor& pointwiseFilter,
                         const Spatial& strides, const Padding& pad) const;
  Tensor separableConv2d(const Tensor& depthwiseFilter, const Tensor& pointwiseFilter,
                         const Spatial& strides, const Padding& pad,
                         const ConvOptions& options) const;
  Tensor avgPool(const Spatial& filterSize, const Spatial& strides, const Padding& pad,
                 RoundingMode dimRoundingMode = RoundingMode::floor) const;
  Tensor maxPool(const Spatial& filterSize, const Spatial& strides, const Padding& pad,
                 RoundingMode dimRoundingMode = RoundingMode::floor) const;
  Tensor pool(const Spatial& windowShape, PoolingType poolingType, const Padding& pad) const;
  Tensor pool(const Spatial& windowShape, PoolingType poolingType, const Padding& pad,
              const PoolOptions& options) const;
  Tensor dilation2d(const Tensor& filter, const Spatial& strides, const Padding& pad,
                    const Spatial& dilations = 1) const;
  Tensor softmax(int axis = -1) const;
  Tensor logSoftmax(int axis = -1) const;
  Tensor batchNorm(const Tensor& mean, const Tensor& variance) const;
  Tensor batchNorm(const Tensor& mean, const Tensor& variance,
                   const BatchNormOptions& options) const;
  Tensor localResponseNormalization() const;
  Tensor localResponseNormalization(const LocalResponseNormalizationOptions& options) const;
  Tensor resizeBilinear(const PerAxis& size) const;
  Tensor resizeBilinear(const PerAxis& size, const image::ResizeOptions& options) const;
  Tensor resizeNearestNeighbor(const PerAxis& size) const;
  Tensor resizeNearestNeighbor(const PerAxis& size, const image::ResizeOptions& options) const;
  Tensor fft() const;
  Tensor ifft() const;
  Tensor rfft(std::optional<int64_t> fftLength = {}) const;
  Tensor irfft() const;

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace weft
