#include "fit/checkpoint.h"

#include <weft/create.h>

#include <cstring>
#include <filesystem>

#include "base/fail.h"

namespace weft::fitting {
namespace {

/// The format has no float64, so each is stored as two int32.
Tensor bitsOf(const std::vector<double>& numbers) {
  std::vector<int32_t> halves(2 * numbers.size());
  if (!numbers.empty()) std::memcpy(halves.data(), numbers.data(), numbers.size() * sizeof(double));
  return tensor(std::move(halves), {std::ssize(numbers), 2});
}

std::vector<double> numbersIn(const std::string& path, const Tensor& bits) {
  if (bits.dtype() != DType::int32 || bits.rank() != 2 || bits.shape()[1] != 2) {
    fail(path, "it has {} of shape {} where fit writes pairs of int32", bits.dtype(), bits.shape());
  }
  std::vector<double> numbers(bits.shape()[0]);
  if (numbers.empty()) return numbers;
  std::memcpy(numbers.data(), bits.data<int32_t>().data(), numbers.size() * sizeof(double));
  return numbers;
}

NamedTensors under(const NamedTensors& all, std::string_view prefix) {
  NamedTensors part;
  for (const auto& [name, value] : all) {
    if (name.starts_with(prefix)) part.push_back({name.substr(prefix.size()), value});
  }
  return part;
}

}  // namespace

void saveCheckpoint(const std::string& path, const layers::Members& model,
                    const train::Optimizer& optimizer, const Position& position) {
  NamedTensors all;
  const auto include = [&](const std::string& prefix, const NamedTensors& part) {
    for (const auto& [name, value] : part) all.push_back({prefix + name, value});
  };
  include("model/", layers::getWeights(model));
  include("optimizer/", optimizer.getWeights());
  include("best/", position.best);
  all.push_back({"fit/step", scalar(position.step, DType::int32)});
  all.push_back({"fit/learningRate", bitsOf({optimizer.learningRate()})});
  all.push_back({"fit/sums", bitsOf(position.sums)});
  std::map<std::string, std::vector<double>> columns;
  for (const Logs& logs : position.history) {
    for (const auto& [name, value] : logs) columns[name].push_back(value);
  }
  for (const auto& [name, column] : columns) all.push_back({"history/" + name, bitsOf(column)});
  writeWeights(path, all);
}

Position loadCheckpoint(const std::string& path, const layers::Members& model,
                        train::Optimizer& optimizer) {
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error) {
    // The first save would fail only after an epoch's work.
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    if (folder.empty() || std::filesystem::is_directory(folder, error)) return {};
    fail(path, "its folder doesn't exist");
  }
  const NamedTensors all = readWeights(path);
  const NamedTensors own = under(all, "fit/");
  if (own.empty()) fail(path, "it is not a checkpoint of fit's");
  Position position{{}, own["step"].item<int>(), numbersIn(path, own["sums"]), under(all, "best/")};
  const std::vector<double> rate = numbersIn(path, own["learningRate"]);
  if (position.step < 0 || rate.size() != 1) fail(path, "its step or its learning rate is damaged");
  for (const auto& [name, bits] : under(all, "history/")) {
    const std::vector<double> column = numbersIn(path, bits);
    if (position.history.empty()) position.history.resize(column.size());
    if (column.size() != position.history.size())
      fail(path, "its history of '{}' is damaged", name);
    for (size_t i = 0; i < column.size(); ++i) position.history[i][name] = column[i];
  }
  layers::setWeights(model, under(all, "model/"));
  optimizer.setWeights(under(all, "optimizer/"));
  optimizer.setLearningRate(rate[0]);
  return position;
}

}  // namespace weft::fitting
