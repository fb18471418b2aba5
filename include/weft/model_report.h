// What the weft command tells about a model. It is no part of the documented interface.
#pragma once

#include <weft/model.h>

#include <chrono>
#include <map>

namespace weft::detail {

struct ModelSummary {
  std::string format;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  std::map<std::string, int64_t> opCounts;
  int64_t weights = 0;  ///< The elements of all its constants and variables.
  int64_t weightBytes = 0;
  std::vector<std::string> unsupported;
};

/// Unlike `loadModel`, it also takes a model that Weft can't run.
ModelSummary summarizeModel(const std::string& path);

/// The ops that Weft runs, under the name of each format.
std::map<std::string, std::vector<std::string>> opsOfEachFormat();

/// Runs the model, and gives the plan that it ran in Graphviz's language.
std::string drawPlan(const Model& model, const NamedTensors& inputs);

struct TimedStep {
  std::string kernel;
  std::string node;    ///< Its name in the file.
  std::string shapes;  ///< Of its main inputs.
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
};

/// Runs the model, and gives each step that it took.
std::vector<TimedStep> timeSteps(const Model& model, const NamedTensors& inputs);

/// A name from a file, with control characters and bytes that are no UTF-8 escaped as in C.
std::string escaped(std::string_view name);

}  // namespace weft::detail
