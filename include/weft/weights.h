// tfjs's weight files: a JSON manifest, and beside it the binary shards that it names.
#pragma once

#include <weft/variable.h>

namespace weft {

/// How float32 tensors are stored. Other dtypes are always stored as they are.
enum class Quantization : uint8_t {
  none,
  uint8,    ///< As the nearest of 256 even steps across each tensor's range. 0 stays 0.
  uint16,   ///< The same, with 65,536 steps.
  float16,  ///< As the nearest half-precision number.
};

struct WeightsOptions {
  Quantization quantization = Quantization::none;
  int64_t shardBytes = 4 << 20;  ///< The most that one binary file holds.
};

/// Every tensor that a model.json, or a bare manifest, lists, in its order.
NamedTensors readWeights(const std::string& path);

/// Writes a manifest and its shards, in one step: if anything fails, what was there stays whole.
/// If the file is a model already, it keeps all but its weights.
void writeWeights(const std::string& path, const NamedTensors& weights,
                  const WeightsOptions& options = {});

/// The same, in groups that each have their own shards, so that tfjs can fetch one alone.
void writeWeightGroups(const std::string& path, const std::vector<NamedTensors>& groups,
                       const WeightsOptions& options = {});

/// Writes each variable's value under its name, or if it has none its index in the list.
void saveVariables(const std::string& path, const Variables& variables,
                   const WeightsOptions& options = {});

/// Assigns each variable the tensor of that name. If one is missing or unfit, none changes.
void loadVariables(const std::string& path, const Variables& variables);

}  // namespace weft
