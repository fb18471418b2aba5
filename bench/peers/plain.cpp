// Times what a C++ program would do without Weft: a plain loop over a frame, and Eigen's QR.
#include <Eigen/QR>

#include "workloads/calls.h"

namespace {

/// Tells the compiler that the memory is read.
void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

double timeFrame(const bench::CallWorkload& workload) {
  const std::vector<uint8_t> in = bench::noisyFrame(workload.shapes[0]);
  std::vector<uint8_t> out(in.size());
  const auto brighten = [&] {
    std::ranges::transform(in, out.begin(), [](uint8_t value) {
      return static_cast<uint8_t>(std::min(static_cast<int>(value * 1.2F + 10), 255));
    });
    keep(out.data());
  };
  return bench::medianMs(brighten, workload.timing);
}

double timeQr(const bench::CallWorkload& workload) {
  using Eigen::MatrixXf;
  const bench::Shape& shape = workload.shapes[0];
  const MatrixXf x = MatrixXf::Map(bench::noise(shape, 1).data(), shape[1], shape[0]).transpose();
  const int64_t rank = std::min(shape[0], shape[1]);
  const auto factor = [&] {
    const Eigen::HouseholderQR<MatrixXf> qr(x);
    const MatrixXf q = qr.householderQ() * MatrixXf::Identity(shape[0], rank);
    const MatrixXf r = qr.matrixQR().topRows(rank).triangularView<Eigen::Upper>();
    keep(q.data());
    keep(r.data());
  };
  return bench::medianMs(factor, workload.timing);
}

}  // namespace

int main() {
  return bench::serve<bench::CallWorkload>(
      [](const bench::CallWorkload& workload) -> std::optional<double> {
        if (workload.program == "frame") return timeFrame(workload);
        if (workload.program == "qr") return timeQr(workload);
        return std::nullopt;
      });
}
