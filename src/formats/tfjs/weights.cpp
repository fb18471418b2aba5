// Tensors and variables, to and from weight files.
#include <fmt/format.h>
#include <weft/weights.h>

#include <deque>
#include <map>
#include <set>

#include "base/fail.h"
#include "eager/variable.h"
#include "formats/tfjs/weights_codec.h"
#include "formats/tfjs/weights_reader.h"
#include "formats/tfjs/weights_writer.h"

namespace weft {
namespace {

std::string nameInFile(const Variables& variables, size_t index) {
  return variables[index].name().empty() ? std::to_string(index) : variables[index].name();
}

/// tfjs allows a name twice, but here a tensor is found by its name.
void expectNewName(const std::string& name, std::set<std::string_view>& earlier,
                   const std::string& path) {
  if (!earlier.insert(name).second) fail(path, "two weights are named '{}'", name);
}

}  // namespace

NamedTensors readWeights(const std::string& path) try {
  NamedTensors weights;
  manifest::readStored(path, [&](const manifest::StoredModel& model) {
    if (!model.groups) fail(path, "it needs 'weightsManifest', which must be an array");
    weights = manifest::decodeAll(model, path);
    std::set<std::string_view> names;
    for (const NamedTensor& weight : weights) expectNewName(weight.name, names, path);
  });
  return weights;
} catch (const std::bad_alloc&) {
  fail(path, "out of memory");
}

void writeWeightGroups(const std::string& path, const std::vector<NamedTensors>& groups,
                       const WeightsOptions& options) try {
  if (options.shardBytes < 1) {
    fail(path, "shardBytes must be at least 1, but is {}", options.shardBytes);
  }
  std::set<std::string_view> names;
  std::deque<std::string> converted;
  std::vector<manifest::EncodedGroup> encoded;
  encoded.reserve(groups.size());
  for (const NamedTensors& weights : groups) {
    manifest::EncodedGroup& group = encoded.emplace_back();
    for (const NamedTensor& weight : weights) {
      expectNewName(weight.name, names, path);
      const auto [entry, bytes] =
          manifest::encode(weight, options.quantization, converted.emplace_back(), path);
      group.entries.push_back(entry);
      group.bytes.push_back(bytes);
    }
  }
  manifest::writeSharded(path, encoded, options.shardBytes);
} catch (const std::bad_alloc&) {
  fail(path, "out of memory");
}

void writeWeights(const std::string& path, const NamedTensors& weights,
                  const WeightsOptions& options) {
  writeWeightGroups(path, {weights}, options);
}

void saveVariables(const std::string& path, const Variables& variables,
                   const WeightsOptions& options) {
  NamedTensors weights;
  weights.reserve(variables.size());
  for (size_t i = 0; i < variables.size(); ++i) {
    weights.push_back({nameInFile(variables, i), variables[i]});
  }
  writeWeights(path, weights, options);
}

void loadVariables(const std::string& path, const Variables& variables) {
  std::map<std::string, Tensor> weights;
  for (const auto& [name, tensor] : readWeights(path)) weights.emplace(name, tensor);
  for (size_t i = 0; i < variables.size(); ++i) {
    const std::string name = nameInFile(variables, i);
    if (!weights.contains(name)) fail(path, "it has no weight named '{}'", name);
    expectFit(path, fmt::format("weight '{}'", name), weights[name], variables[i]);
  }
  for (size_t i = 0; i < variables.size(); ++i)
    variables[i].assign(weights[nameInFile(variables, i)]);
}

}  // namespace weft
