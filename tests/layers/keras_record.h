// Keras 3's answers, as tests/keras/cpp/record.py wrote them, and the values that it was given.
#pragma once

#include <weft/layers.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support.h"

namespace weft::test {

inline Tensor wave(const Shape& shape, int salt) {
  std::vector<float> values(shape.elements());
  for (size_t place = 0; place < values.size(); ++place) {
    const auto i = static_cast<double>(place);
    values[place] = static_cast<float>(std::sin(i * i * 0.37 + i * 1.3 + salt * 2.1 + 0.5));
  }
  return tensor(std::move(values), shape);
}

inline void setWaves(const layers::Members& model) {
  NamedTensors weights = layers::getWeights(model);
  int salt = 10;
  for (auto& [name, value] : weights) {
    value = wave(value.shape(), salt++) / 2;
    if (name.ends_with("variance")) value = abs(value);
  }
  layers::setWeights(model, weights);
}

inline std::vector<double> fingerprints(const Tensors& tensors) {
  std::vector<double> numbers;
  for (const Tensor& x : tensors) {
    numbers.insert(numbers.end(), x.shape().begin(), x.shape().end());
    for (const int salt : {50, 51})
      numbers.push_back(sum(x * wave(x.shape(), salt)).item<double>());
  }
  return numbers;
}

inline void expectAsInKeras(const std::string& name, const std::vector<double>& actual) {
  const char* const fresh = std::getenv("WEFT_KERAS_RECORDS");
  const auto kept = std::filesystem::path(WEFT_ROOT) / "tests/keras/records";
  std::ifstream file((fresh != nullptr ? fresh : kept) / "cpp.txt");
  std::string line;
  while (std::getline(file, line) && !line.starts_with(name + ' ')) continue;
  ASSERT_TRUE(file) << "there is no record of " << name;
  std::istringstream numbers(line.substr(name.size()));
  std::vector<double> expected;
  for (double number = 0; numbers >> number;) expected.push_back(number);
  ASSERT_EQ(actual.size(), expected.size()) << name;
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_NEAR(actual[i], expected[i], 5e-5 * (1 + std::abs(expected[i]))) << name << ", " << i;
  }
}

/// A file's path in a folder that lasts as long as this does.
struct ScratchFile {
  ScratchFile() {
    folder = testing::TempDir() + "weft-XXXXXX";
    path = std::string(mkdtemp(folder.data())) + "/weights.json";
  }
  ~ScratchFile() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  std::string folder;
  std::string path;
};

}  // namespace weft::test
