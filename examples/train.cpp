// Trains a small convolutional network to tell which way noisy stripes run: train [BACKEND]
#include <weft/weft.h>
#include <weft/weights.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <numbers>
#include <random>

namespace {

using weft::DType;
using weft::Tensor;
using weft::Variable;

constexpr int kSide = 12;
constexpr int kClasses = 4;

struct Batch {
  Tensor images;  // [count, kSide, kSide, 1]
  Tensor labels;  // [count]
};

/// Stripes at 0, 45, 90 or 135 degrees, each shifted at random and buried in noise.
Batch stripes(int count, uint64_t seed) {
  constexpr double kPi = std::numbers::pi;
  const Tensor labels = weft::randomUniform({count}, 0, kClasses, DType::int32, 3 * seed);
  const Tensor angle = labels.reshape({count, 1, 1, 1}) * (kPi / kClasses);
  const Tensor x = weft::range(0, kSide).reshape({kSide, 1});
  const Tensor y = x.reshape({kSide, 1, 1});
  const Tensor shift = weft::randomUniform(angle.shape(), 0, 2 * kPi, DType::float32, 3 * seed + 1);
  const Tensor clean = weft::sin(1.3 * (x * weft::cos(angle) + y * weft::sin(angle)) + shift);
  return {clean + weft::randomNormal(clean.shape(), 0, 1, DType::float32, 3 * seed + 2), labels};
}

Variable randomWeights(const char* name, const weft::Shape& shape, uint64_t seed) {
  return weft::variable(weft::randomNormal(shape, 0, 0.1, DType::float32, seed), {.name = name});
}

struct Network {
  static constexpr int kFilters = 8;
  static constexpr int kFeatures = (kSide / 4) * (kSide / 4) * kFilters;

  Variable filters = randomWeights("conv/kernel", {3, 3, 1, kFilters}, 1);
  Variable bias = weft::variable(weft::zeros({kFilters}), {.name = "conv/bias"});
  Variable dense = randomWeights("dense/kernel", {kFeatures, kClasses}, 2);

  weft::Variables variables() const { return {filters, bias, dense}; }

  Tensor logits(const Tensor& images) const {
    const Tensor edges = weft::relu(weft::conv2d(images, filters, 1, "same") + bias);
    return weft::matMul(weft::maxPool(edges, 4, 4, "valid").reshape({-1, kFeatures}), dense);
  }

  Tensor loss(const Batch& batch) const {
    return weft::losses::softmaxCrossEntropy(batch.labels.oneHot(kClasses), logits(batch.images));
  }

  double percentRight(const Batch& batch) const {
    return 100 * weft::mean(logits(batch.images).argMax(-1) == batch.labels).item<double>();
  }
};

/// A new network, with weights that have been through tfjs's file format.
Network savedAndReloaded(const Network& network) {
  const auto folder = std::filesystem::temp_directory_path() /
                      ("weft-train-" + std::to_string(std::random_device()()));
  std::filesystem::create_directory(folder);
  weft::saveVariables(folder / "model.json", network.variables());
  Network reloaded;
  weft::loadVariables(folder / "model.json", reloaded.variables());
  std::filesystem::remove_all(folder);
  return reloaded;
}

/// Prints where some work runs. A backend leaves to the CPU any kernel that it lacks.
void printPasses(const char* name, const std::function<void()>& work) {
  std::map<std::string, int> counts;
  for (const weft::KernelInfo& pass : weft::profile(work).kernels) ++counts[pass.backend];
  for (const auto& [backend, count] : counts) {
    std::printf("%s: %d passes on %s\n", name, count, backend.c_str());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) {
    std::fputs("usage: train [BACKEND]\n", stderr);
    return 2;
  }
  if (argc == 2) weft::setBackend(argv[1]);

  const Network network;
  const Batch unseen = stripes(400, 1000);
  weft::train::Optimizer optimizer = weft::train::adam(0.01);
  for (int step = 1; step <= 100; ++step) {
    const Batch batch = stripes(32, step);
    const Tensor loss = optimizer.minimize([&] { return network.loss(batch); });
    if (step == 1 || step % 20 == 0) {
      std::printf("step %3d: loss %.4f, accuracy %.1f%%\n", step, loss.item<double>(),
                  network.percentRight(unseen));
    }
  }

  const Batch last = stripes(32, 0);
  printPasses("one more step", [&] { optimizer.minimize([&] { return network.loss(last); }); });

  const double accuracy = savedAndReloaded(network).percentRight(unseen);
  std::printf("reloaded: accuracy %.1f%% on %s\n", accuracy, weft::getBackend().c_str());
  return accuracy >= 90 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "train: %s\n", error.what());
  return 1;
}
