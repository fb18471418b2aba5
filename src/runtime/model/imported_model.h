// What an importer is given, and what it gives.
#pragma once

#include <weft/model.h>

#include <filesystem>
#include <map>

#include "runtime/graph.h"

namespace weft::runtime {

/// The most that subgraphs and functions may nest in a file.
inline constexpr int kMostNesting = 64;

struct ModelFile {
  std::string name;                           ///< What errors call it.
  std::string_view bytes;                     ///< They are gone once the importer returns.
  std::optional<std::filesystem::path> path;  ///< Missing if the bytes came from memory.
  /// Copies a part of `bytes`. From a file, that leaves the mapping's pages out of memory.
  std::function<void(std::string_view part, char* into)> copy =
      [](std::string_view part, char* into) { part.copy(into, part.size()); };
};

struct ImportedModel {
  std::string format;              ///< As in "ONNX, opset 17".
  Graph graph;                     ///< It has every node, also those that the outputs don't need.
  std::vector<ValueInfo> inputs;   ///< One for each of the graph's.
  std::vector<ValueInfo> outputs;  ///< The same.
  /// For each optional input that has one, the value that it takes if it is left out.
  std::map<std::string, Tensor, std::less<>> defaults;
  /// Every tensor that a call may ask for or feed, under each of its names.
  std::map<std::string, ValueId, std::less<>> tensors;
  std::map<std::string, int64_t> opCounts;  ///< By the format's own names, subgraphs included.
  /// All that Weft can't run, as in "node 'x' (Foo): no op has this name". If there is any, the
  /// rest still describes the model, but its graph must not be run.
  std::vector<std::string> unsupported;
};

}  // namespace weft::runtime
