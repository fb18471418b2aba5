#include "ir/image/resize.h"

#include <utility>

#include "backends/cpu/backend.h"
#include "backends/cpu/simd/channels.h"
#include "backends/kernel_registry.h"
#include "base/dtype.h"
#include "base/memory/thread_scratch.h"
#include "base/threads/pool.h"

namespace weft::cpu {
namespace {

/// Samples the row that starts `offset` elements into `images`, which are Ts, as Fs.
template <class F, class T>
void sampleColumns(const void* images, int64_t offset, std::span<const ir::Tap<F>> taps,
                   int64_t channels, F* out) {
  const T* row = static_cast<const T*>(images) + offset;
  const auto sample = [&](int64_t count) {
    for (const ir::Tap<F> tap : taps) {
      const T* left = row + tap.low * channels;
      if (std::integral<F> || tap.weight == 0) {
        writePixel(count, out, [&](int64_t c) { return loadChannels<F>(left + c); });
      } else {
        writePixel(count, out, [&](int64_t c) {
          const Channels<F> value = loadChannels<F>(left + c);
          return value + (loadChannels<F>(left + channels + c) - value) * tap.weight;
        });
      }
      out += channels;
    }
  };
  // With a constant count, the inner loop compiles away.
  channels <= 4 ? sample(4) : sample(channels);
}

/// What all the rows of a result share. F is a float, or if nothing is blended any type of the size
/// of an element.
template <class F>
struct Resampling {
  Shape source;
  Shape target;
  ir::Sampling sampling;
  F fill;
  const void* images;
  decltype(&sampleColumns<F, F>) sampleRow;
};

/// Makes rows of the result in two passes: along a source row, and then between two such rows.
/// It keeps the last two, which are all that an enlargement needs for several rows in turn.
template <class F>
class RowResampler {
 public:
  explicit RowResampler(const Resampling<F>& job)
      : job_(job),
        channels_(job.target[3]),
        length_(job.target[2] * channels_),
        kept_(2 * (length_ + 4)),
        taps_(job.target[2]) {}

  void start(const ir::Grid& grid) {
    grid_ = grid;
    keptRows_ = {-1, -1};
    // Positions only rise or only fall, so the columns that are inside the image are one run.
    const int64_t width = job_.target[2];
    int64_t x = 0;
    while (x < width && !isInside(grid.columns.at(x), 2)) ++x;
    margin_ = x * channels_;
    for (inside_ = 0; x < width && isInside(grid.columns.at(x), 2); ++x) {
      taps_[inside_++] = {grid.columns.at(x), job_.sampling};
    }
  }

  void write(int64_t y, F* out) {
    const double position = grid_.rows.at(y);
    if (!isInside(position, 1)) return std::fill(out, out + length_, job_.fill);
    const int64_t count = inside_ * channels_;
    F* inside = std::fill_n(out, margin_, job_.fill);
    std::fill(inside + count, out + length_, job_.fill);

    const ir::Tap<F> tap(position, job_.sampling);
    const F* top = sampled(tap.low);
    if (std::integral<F> || tap.weight == 0) return void(std::copy_n(top, count, inside));
    const F* bottom = sampled(tap.high());
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) inside[i] = top[i] + (bottom[i] - top[i]) * tap.weight;
  }

 private:
  bool isInside(double position, int axis) const {
    return position >= 0 && position <= static_cast<double>(job_.source[axis] - 1);
  }

  const F* sampled(int64_t row) {
    F* slot = kept_.data() + row % 2 * (length_ + 4);
    if (std::exchange(keptRows_[row % 2], row) == row) return slot;
    const int64_t offset = (grid_.image * job_.source[1] + row) * job_.source[2] * channels_;
    job_.sampleRow(job_.images, offset, taps_.first(inside_), channels_, slot);
    return slot;
  }

  const Resampling<F>& job_;
  int64_t channels_;
  int64_t length_;
  ScratchArray<F> kept_;
  std::array<int64_t, 2> keptRows_{};
  ir::Grid grid_{};
  ScratchArray<ir::Tap<F>> taps_;
  int64_t inside_ = 0;  // The columns that are inside the image, and so have taps.
  int64_t margin_ = 0;  // The elements of a row that lie before the image.
};

template <class F, class GridOf>
void resample(const Resampling<F>& job, const GridOf& gridOf, HostBuffer& result) {
  if (result.size() == 0) return;
  auto* out = static_cast<F*>(result.bytes());
  const int64_t height = job.target[1];
  const int64_t length = job.target.elements(2, 4);
  const int64_t rows = job.target[0] * height;
  const int64_t perTask = ceilDiv(kElementsPerTask, length);
  runTasks(ceilDiv(rows, perTask), [&](TaskQueue& queue) {
    // A thread's tasks mostly follow each other, so it keeps its taps and its rows between them.
    RowResampler<F> resampler(job);
    int64_t image = -1;
    while (const auto task = queue.next()) {
      for (int64_t row = *task * perTask; row < std::min(rows, (*task + 1) * perTask); ++row) {
        if (std::exchange(image, row / height) != row / height) resampler.start(gridOf(image));
        resampler.write(row % height, out + row * length);
      }
    }
  });
}

/// Calls `body` with a float of the type that such images are blended in, and the `sampleColumns`
/// that reads them so. A narrow one is never widened as a whole.
template <class Body>
void withSampler(DType dtype, const Body& body) {
  withRealType(dtype, [&]<class T>(T /*any*/) {
    using F = std::conditional_t<std::same_as<T, double>, double, float>;
    body(F(), &sampleColumns<F, std::conditional_t<std::same_as<T, bool>, uint8_t, T>>);
  });
}

void resizeImages(const ir::ScalingPlan& scaling, Inputs inputs, HostBuffer& result) {
  const HostBuffer& images = inputs[0].host();
  const auto gridOf = [&](int64_t image) { return ir::Grid{image, scaling.rows, scaling.columns}; };
  const auto resize = [&]<class F>(F zero, auto sampleRow) {
    resample<F>({scaling.source, scaling.target, scaling.sampling, zero, images.bytes(), sampleRow},
                gridOf, result);
  };
  if (scaling.sampling == ir::Sampling::bilinear) return withSampler(images.dtype(), resize);
  // It only moves bits, so an integer can pass for a float and stay exact.
  switch (elementSize(images.dtype())) {
    case 1: return resize(uint8_t(), &sampleColumns<uint8_t, uint8_t>);
    case 2: return resize(uint16_t(), &sampleColumns<uint16_t, uint16_t>);
    case 4: return resize(float(), &sampleColumns<float, float>);
    default: return resize(double(), &sampleColumns<double, double>);
  }
}

void cropImages(const ir::CropPlan& crop, Inputs inputs, HostBuffer& result) {
  crop.checkIndices(inputs[2].host());
  const HostBuffer& images = inputs[0].host();
  const auto gridOf = [&](int64_t box) {
    return crop.gridOf(inputs[1].host(), inputs[2].host(), box);
  };
  withSampler(images.dtype(), [&]<class F>(F /*any*/, auto sampleRow) {
    const auto fill = static_cast<F>(crop.fill);
    resample<F>({crop.source, crop.result.shape, crop.sampling, fill, images.bytes(), sampleRow},
                gridOf, result);
  });
}

template <class T>
void addShare(double share, const T* values, int64_t count, double* sums) {
  for (int64_t i = 0; i < count; ++i) sums[i] += share * values[i];
}

/// The two passes in reverse. A task owns rows of the result, and collects the rows of dy that were
/// sampled from each. It sums in double: a pixel may have been enlarged to any size.
class ResizeGradient {
 public:
  ResizeGradient(const ir::ScalingPlan& plan, Constants /*constants*/)
      : plan_(plan), rows_(tapsAlong(plan.rows, 1)), columns_(tapsAlong(plan.columns, 2)) {}

  void run(Inputs inputs, Outputs outputs, void* /*scratch*/) const {
    withElementType<float, double>(plan_.result.dtype, [&]<class F>(F /*any*/) {
      spread(inputs[1].host().data<F>(), outputs[0]->data<F>());
    });
  }

 private:
  using Tap = ir::Tap<double>;

  template <class F>
  void spread(const F* dy, F* out) const {
    const Shape& source = plan_.source;
    if (rows_.empty()) return void(std::fill_n(out, source.elements(), 0));
    const Shape& target = plan_.target;
    const int64_t channels = source[3];
    const int64_t length = source[2] * channels;
    const int64_t dyLength = target[2] * channels;

    const int64_t weight = length + ceilDiv(target[1], source[1]) * dyLength;
    parallelFor(source[0] * source[1], weight, [&](int64_t begin, int64_t end) {
      const ScratchArray<double> scratch(dyLength + length);
      double* collected = scratch.data();
      double* sums = collected + dyLength;
      for (int64_t row = begin; row < end; ++row) {
        const int64_t y = row % source[1];
        const F* image = dy + row / source[1] * target[1] * dyLength;
        std::fill_n(collected, dyLength + length, 0.0);
        auto tap = std::ranges::lower_bound(rows_, y, {}, &Tap::high);
        for (; tap != rows_.end() && tap->low <= y; ++tap) {
          addShare(tap->low == y ? 1.0 - tap->weight : tap->weight,
                   image + (tap - rows_.begin()) * dyLength, dyLength, collected);
        }
        const double* pixel = collected;
        for (const Tap column : columns_) {
          double* left = sums + column.low * channels;
          addShare(1.0 - column.weight, pixel, channels, left);
          if (column.weight != 0) addShare(column.weight, pixel, channels, left + channels);
          pixel += channels;
        }
        std::copy_n(sums, length, out + row * length);
      }
    });
  }

  std::vector<Tap> tapsAlong(const ir::SampleAxis& ruler, int axis) const {
    const int64_t count = plan_.target.elements() == 0 ? 0 : plan_.target[axis];
    std::vector<Tap> taps;
    taps.reserve(count);
    for (int64_t i = 0; i < count; ++i) taps.emplace_back(ruler.at(i), plan_.sampling);
    return taps;
  }

  const ir::ScalingPlan& plan_;
  std::vector<Tap> rows_;
  std::vector<Tap> columns_;
};

}  // namespace

void registerResizeKernels() {
  addKernel<ir::Resize<true>, resizeImages>(kName);
  addKernel<ir::Resize<false>, resizeImages>(kName);
  addKernel<ir::ResizeGrad<true>, ResizeGradient>(kName);
  addKernel<ir::ResizeGrad<false>, ResizeGradient>(kName);
  addKernel<ir::CropAndResize, cropImages>(kName);
}

}  // namespace weft::cpu
