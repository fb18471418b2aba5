#include <numbers>

#include "formats/onnx/ops/operands.h"
#include "ir/signal/fourier.h"

namespace weft::onnx {
namespace {

/// a - b cos(t) + c cos(2t) over one turn of t.
Run windowOp(OpNode& node, double a, double b, double c) {
  return [=, dtype = node.dtype("output_datatype").value_or(DType::float32),
          isPeriodic = node.flag("periodic", true)](Tensors& in) {
    const int64_t size = shapeIn("size", reshape(in[0], {1}))[0];
    const double step = 2 * std::numbers::pi / static_cast<double>(isPeriodic ? size : size - 1);
    const Tensor t = range(0, size, 1, DType::float64) * step;
    return cast(a - b * cos(t) + c * cos(2 * t), dtype);
  };
}

/// A last axis of 1 holds real numbers, and one of 2 complex ones.
Tensor complexIn(const Tensor& x) {
  expectRankAtLeast("input", x, 2);
  if (x.dtype() == DType::float64) fail("input", "a transform of float64 is not supported");
  if (x.shape()[-1] == 1) return cast(squeeze(x, -1), DType::complex64);
  if (x.shape()[-1] != 2) fail("input", "its shape {} must end in 1 or 2", x.shape());
  return complex(widen(x[{ellipsis, 0}]), widen(x[{ellipsis, 1}]));
}

Tensor partsOf(const Tensor& z) { return stack({real(z), imag(z)}, -1); }

/// Cut, or filled up with zeros, along its last axis.
Tensor fittedTo(const Tensor& z, int64_t length) {
  if (length <= z.shape()[-1]) return sliceAxis(z, -1, 0, length);
  return concat({z, zeros(lengthsOf(z, 0, z.rank() - 1, {length - z.shape()[-1]}), z.dtype())}, -1);
}

Run fourier(OpNode& node) {
  return keepingDType([attribute = node.axis("axis", node.opset < 20 ? 1 : -2),
                       isInverse = node.flag("inverse"),
                       isOneSided = node.flag("onesided")](Tensors& in) {
    const int axis = axisOf(in[0], in[2].defined() ? integerIn("axis", in[2]) : attribute);
    const Tensor z = moveAxis(complexIn(in[0]), axis, -1);
    const int64_t given = z.shape()[-1];
    const int64_t length = in[1].defined()           ? integerIn("dft_length", in[1])
                           : isInverse && isOneSided ? 2 * (given - 1)
                                                     : given;
    if (length < 1) fail("dft_length", "it must be positive, but is {}", length);
    ir::checkFourierLength("dft_length", z.shape(), length);
    const int64_t half = length / 2 + 1;
    Tensor parts;
    if (!isInverse) {
      parts = partsOf(fittedTo(fft(fittedTo(z, length)), isOneSided ? half : length));
    } else if (!isOneSided) {
      parts = partsOf(ifft(fittedTo(z, length)));
    } else {
      const Tensor terms = fittedTo(z, half);
      const Tensor mirrored = reverse(sliceAxis(terms, -1, 1, length - half), -1);
      const Tensor all = concat({terms, complex(real(mirrored), -imag(mirrored))}, -1);
      parts = expandDims(real(ifft(all)), -1);
    }
    return moveAxis(parts, -2, axis);
  });
}

Run shortTimeFourier(OpNode& node) {
  return keepingDType([isOneSided = node.flag("onesided", true)](Tensors& in) {
    const Tensor x = in[0].rank() == 2 ? expandDims(in[0], -1) : in[0];
    expectRankOf("signal", x, 3);
    const int64_t length = in[3].defined()   ? integerIn("frame_length", in[3])
                           : in[2].defined() ? in[2].size()
                                             : x.shape()[1];
    Tensor frames = signal::frame(moveAxis(x, 2, 1), length, integerIn("frame_step", in[1]));
    if (in[2].defined()) {
      expectShapeOf("window", in[2], {length});
      frames *= in[2];
    }
    const Tensor spectra = fft(complexIn(channelsLast(frames)));
    return partsOf(fittedTo(spectra, isOneSided ? length / 2 + 1 : length));
  });
}

Run melWeightMatrix(OpNode& node) {
  return [dtype = node.dtype("output_datatype").value_or(DType::float32)](Tensors& in) {
    const Shape sizes = shapeIn("inputs", stack({reshape(in[0], {}), reshape(in[1], {})}));
    const int64_t bins = sizes[0];
    const int64_t length = sizes[1];
    const auto melOf = [](const Tensor& f) {
      return 2595 * std::log10(1 + f.item<double>() / 700);
    };
    const double step = (melOf(in[4]) - melOf(in[3])) / static_cast<double>(bins + 2);
    const Tensor mels = melOf(in[3]) + range(0, bins + 2, 1, DType::float64) * step;
    const Tensor hertz = 700 * (pow(10, mels / 2595) - 1);
    const Tensor edges = floor((length + 1) * hertz / in[2].item<double>());
    const Tensor low = sliceAxis(edges, 0, 0, bins);
    const Tensor center = sliceAxis(edges, 0, 1, bins);
    const Tensor high = sliceAxis(edges, 0, 2, bins);
    const Tensor f = expandDims(range(0, length / 2 + 1, 1, DType::float64), 1);
    const Tensor slope =
        where(f < center, (f - low) / (center - low), (high - f) / (high - center));
    return cast(where(f == center, 1, where(f > low && f < high, slope, 0)), dtype);
  };
}

}  // namespace

OpRows signalOps() {
  return {
      {"BlackmanWindow", "s", kPerShape, [](OpNode& n) { return windowOp(n, 0.42, 0.5, 0.08); }},
      {"DFT", "xSS", kPerShape, fourier},
      {"HammingWindow", "s", kPerShape,
       [](OpNode& n) { return windowOp(n, 25.0 / 46, 21.0 / 46, 0); }},
      {"HannWindow", "s", kPerShape, [](OpNode& n) { return windowOp(n, 0.5, 0.5, 0); }},
      {"MelWeightMatrix", "sssss", kPerShape, melWeightMatrix},
      {"STFT", "xsSS", kPerShape, shortTimeFourier},
  };
}

}  // namespace weft::onnx
