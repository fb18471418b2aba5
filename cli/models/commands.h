// The commands that take a model.
#pragma once

#include "models/feed.h"
#include "outputs.h"

namespace weft::cli {

/// Each command reads those that bear on it.
struct ModelOptions {
  std::string model;
  FeedOptions feed;
  std::string backend = "cpu";

  std::vector<std::string> only;  ///< The tensors to give, in place of the model's outputs.
  std::optional<std::string> output;
  std::optional<std::string> outputScale;
  OutputOptions saving;

  std::optional<std::string> graph;

  std::optional<int> runs;
  std::optional<std::string> trace;
};

void runModel(const ModelOptions& options);
void showModel(const ModelOptions& options);
void benchModel(const ModelOptions& options);

/// Prints each format's ops.
void listOps();

}  // namespace weft::cli
