// Trains a small GPT on the characters of a text file, and then lets it write.
#include <weft/fit.h>
#include <weft/layers.h>
#include <weft/weft.h>

#include <fstream>
#include <iostream>
#include <random>
#include <set>

namespace {

namespace layers = weft::layers;
using layers::Layer;
using weft::Tensor;

constexpr int64_t kContext = 32;
constexpr int64_t kWidth = 64;
constexpr int64_t kHeads = 4;
constexpr int64_t kBatchSize = 16;

struct Block {
  Layer attend =
      layers::sequential({layers::layerNormalization(),
                          layers::multiHeadAttention(kHeads, kWidth / kHeads, {.causal = true})});
  Layer mlp = layers::sequential({layers::layerNormalization(),
                                  layers::dense(4 * kWidth, {.activation = "gelu"}),
                                  layers::dense(kWidth), layers::dropout(0.1)});
  WEFT_MEMBERS(attend, mlp)

  Tensor operator()(const Tensor& x) const {
    const Tensor y = x + attend(x);
    return y + mlp(y);
  }
};

struct Gpt {
  explicit Gpt(int64_t letters)
      : tokens(layers::embedding(letters, kWidth)),
        head(layers::sequential({layers::layerNormalization(), layers::dense(letters)})) {}

  Layer tokens;
  Layer places = layers::embedding(kContext, kWidth);
  std::vector<Block> blocks{Block(), Block()};
  Layer head;
  WEFT_MEMBERS(tokens, places, blocks, head)

  Tensor operator()(const Tensor& ids) const {
    Tensor x = tokens(ids);
    x += places(weft::range(0, ids.shape()[1]));
    for (const Block& block : blocks) x = block(x);
    return head(x);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) {
    std::cerr << "usage: gpt TEXT [STEPS]\n";
    return 2;
  }
  const int64_t steps = argc == 3 ? std::stoll(argv[2]) : 2000;
  std::ifstream file(argv[1], std::ios::binary);
  if (!file) throw weft::Error(argv[1], "it can't be read");
  const std::string text(std::istreambuf_iterator<char>(file), {});
  if (std::ssize(text) <= kContext) throw weft::Error(argv[1], "it is too short to learn from");
  const std::set<char> distinct(text.begin(), text.end());
  const std::string alphabet(distinct.begin(), distinct.end());
  std::vector<int32_t> ids;
  ids.reserve(text.size());
  for (const char letter : text) ids.push_back(static_cast<int32_t>(alphabet.find(letter)));

  const auto excerpts = [&](int64_t /*epoch*/, int64_t step) -> std::optional<weft::Batch> {
    if (step == steps) return std::nullopt;
    std::mt19937_64 random(step);
    std::vector<int32_t> rows;
    for (int64_t row = 0; row < kBatchSize; ++row) {
      const auto start = ids.begin() + static_cast<int64_t>(random() % (ids.size() - kContext));
      rows.insert(rows.end(), start, start + kContext + 1);
    }
    const Tensor all = weft::tensor(std::move(rows), {kBatchSize, kContext + 1});
    return weft::Batch(all.slice({0, 0}, {-1, kContext}), all.slice({0, 1}));
  };
  const Gpt model(std::ssize(alphabet));
  const auto history =
      weft::fit(model, weft::train::adamw(0.003, {.weightDecay = 0.1, .decayVectors = false}),
                "sparseSoftmaxCrossEntropy", excerpts,
                {.schedule = weft::train::cosineDecay(0.003, steps, {.warmupSteps = steps / 20}),
                 .globalClipNorm = 1});
  std::cout << "mean loss: " << history[0].at("loss") << '\n';

  const auto nextLogits = weft::compile([&](const Tensor& window) {
    return model(window)[{0, -1}];
  });
  std::vector<int32_t> window(ids.begin(), ids.begin() + kContext);
  for (int written = 0; written < 300; ++written) {
    const Tensor logits = nextLogits(weft::tensor(window, {1, kContext}));
    window.erase(window.begin());
    window.push_back(weft::multinomial(logits / 0.7, 1).item<int32_t>());
    std::cout << alphabet[window.back()] << std::flush;
  }
  std::cout << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "gpt: " << error.what() << '\n';
  return 1;
}
