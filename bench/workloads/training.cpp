// Times the training steps of training.json in Weft, written as a user would write them.
#include <weft/weft.h>

#include <cmath>

#include "harness/measure.h"

namespace {

using weft::Tensor;

struct TrainingWorkload {
  bench::Shape images;
  std::vector<bench::Shape> weights;
  bench::Timing timing;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TrainingWorkload, images, weights, timing)

struct Layer {
  weft::Variable weights;
  weft::Variable bias;
};

std::vector<Layer> layersOf(const TrainingWorkload& workload) {
  std::vector<Layer> layers;
  layers.reserve(workload.weights.size());
  for (const bench::Shape& shape : workload.weights) {
    const Tensor values = weft::tensor(bench::noise(shape, layers.size() + 1), shape);
    layers.push_back({weft::variable(values * std::sqrt(24.0 * shape.back() / values.size())),
                      weft::variable(weft::zeros({shape.back()}))});
  }
  return layers;
}

Tensor logits(Tensor x, std::span<const Layer> layers) {
  for (const auto& [weights, bias] : layers.first(layers.size() - 1)) {
    x = weights.rank() == 4 ? maxPool(relu(conv2d(x, weights, 1, "same") + bias), 2, 2, "valid")
                            : relu(matMul(x.reshape({x.shape()[0], -1}), weights) + bias);
  }
  return matMul(x, layers.back().weights) + layers.back().bias;
}

}  // namespace

int main() {
  return bench::serve<TrainingWorkload>([](const TrainingWorkload& workload) {
    const Tensor images = weft::tensor(bench::noise(workload.images, 0), workload.images);
    const int64_t classes = workload.weights.back().back();
    const Tensor labels = mod(weft::range(0, workload.images[0]), classes).cast(weft::DType::int32);
    const Tensor onehot = labels.oneHot(classes, 1, 0, weft::DType::float32);
    const std::vector<Layer> layers = layersOf(workload);
    weft::train::Optimizer optimizer = weft::train::adam();
    const auto loss = [&] {
      return weft::losses::softmaxCrossEntropy(onehot, logits(images, layers));
    };
    const auto step = [&] { return optimizer.minimize(loss).item<float>(); };
    const std::vector<float> losses{step(), step(), step()};
    return bench::Answer{bench::medianMs(step, workload.timing), {losses}};
  });
}
