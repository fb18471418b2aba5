// Times Eigen's Tensor module, compiled for this machine: the better of one thread and its pool.
#define EIGEN_USE_THREADS
#include <thread>
#include <unsupported/Eigen/CXX11/Tensor>

#include "harness/measure.h"

namespace {

template <int kRank, class T = float>
using Tensor = Eigen::Tensor<T, kRank, Eigen::RowMajor>;
template <int kRank>
using Dims = Eigen::array<Eigen::Index, kRank>;

/// The shape with leading ones, up to the rank.
template <int kRank>
Dims<kRank> dimsOf(const bench::Shape& shape) {
  Dims<kRank> dims;
  dims.fill(1);
  std::ranges::copy(shape, dims.end() - shape.size());
  return dims;
}

template <int kRank, class T = float>
Tensor<kRank, T> randomTensor(const bench::Shape& shape) {
  Tensor<kRank, T> tensor(dimsOf<kRank>(shape));
  bench::fillRandomly(tensor.data(), tensor.size());
  return tensor;
}

/// `run(device)` computes new results.
template <class Run>
double best(const Run& run) {
  static const auto threads = static_cast<int>(std::thread::hardware_concurrency());
  static Eigen::ThreadPool pool(threads);
  const auto on = [&](int count) {
    const Eigen::ThreadPoolDevice device(&pool, count);
    return bench::medianMs([&] { run(device); });
  };
  return std::min(on(1), on(threads));
}

template <int kRank, class T = float, class Expression>
double timeOf(const Dims<kRank>& dims, const Expression& expression) {
  return best([&](const auto& device) {
    Tensor<kRank, T> result(dims);
    result.device(device) = expression;
    asm volatile("" : : "r"(result.data()) : "memory");
  });
}

template <int kRank, class T = float, class A, class B>
double timeBinary(const bench::Workload& workload, const Dims<kRank>& dims, const A& a,
                  const B& b) {
  if (workload.program == "sub") return timeOf<kRank, T>(dims, a - b);
  return timeOf<kRank, T>(dims, (a - b).square());
}

template <class T>
double timeFlat(const bench::Workload& workload) {
  const auto a = randomTensor<1, T>(workload.shapes[0]);
  const auto b = randomTensor<1, T>(workload.shapes[1]);
  if (b.size() == 1) return timeBinary<1, T>(workload, a.dimensions(), a, a.constant(b(0)));
  return timeBinary<1, T>(workload, a.dimensions(), a, b);
}

template <int kRank>
double timeBroadcast(const bench::Workload& workload) {
  const auto a = randomTensor<kRank>(workload.shapes[0]);
  const auto b = randomTensor<kRank>(workload.shapes[1]);
  Dims<kRank> dims;
  Dims<kRank> aTimes;
  Dims<kRank> bTimes;
  for (int axis = 0; axis < kRank; ++axis) {
    dims[axis] = std::max(a.dimension(axis), b.dimension(axis));
    aTimes[axis] = dims[axis] / a.dimension(axis);
    bTimes[axis] = dims[axis] / b.dimension(axis);
  }
  return timeBinary<kRank>(workload, dims, a.broadcast(aTimes), b.broadcast(bTimes));
}

std::optional<double> measure(const bench::Workload& workload) {
  if (workload.program == "mse" || workload.program == "gelu") {
    const auto a = randomTensor<1>(workload.shapes.front());
    const auto b = randomTensor<1>(workload.shapes.back());
    if (workload.program == "mse") return timeOf<0>({}, (a - b).square().mean());
    return timeOf<1>(a.dimensions(),
                     0.5F * a * (1.F + (0.7978846F * (a + 0.044715F * a * a * a)).tanh()));
  }
  if (workload.program != "sub" && workload.program != "sqdiff") return std::nullopt;
  if (workload.dtype == "int32") return timeFlat<int32_t>(workload);
  switch (std::max(workload.shapes[0].size(), workload.shapes[1].size())) {
    case 1: return timeFlat<float>(workload);
    case 2: return timeBroadcast<2>(workload);
    case 3: return timeBroadcast<3>(workload);
    default: return timeBroadcast<6>(workload);
  }
}

}  // namespace

int main() { return bench::serve(measure); }
