#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/model_report.h>
#include <weft/weft.h>

#include <iostream>

#include "inputs.h"
#include "models/commands.h"

namespace weft::cli {
namespace {

/// An image comes out in the layout that it went in.
Tensor pictureOf(const Tensor& result, const ModelOptions& options) {
  if (options.feed.images.layout != "nchw") return result;
  if (result.rank() == 4) return transpose(result, {0, 2, 3, 1});
  return result.rank() == 3 ? transpose(result, {1, 2, 0}) : result;
}

void expectOneResult(const Model& model, const ModelOptions& options) {
  const size_t count = options.only.empty() ? model.outputs().size() : options.only.size();
  if (count == 1) return;
  std::vector<std::string> names = options.only;
  if (names.empty()) {
    for (const ValueInfo& output : model.outputs()) names.push_back(output.name);
  }
  throw Error(
      *options.output,
      fmt::format("it holds one array, but there are {} outputs: write a .npz file, or choose "
                  "one of '{}' with --only",
                  count, fmt::join(names, "', '")));
}

}  // namespace

void runModel(const ModelOptions& options) {
  if (options.output) checkOutputName(*options.output);
  const double scale = factorIn("--output-scale", options.outputScale.value_or("1"));
  setBackend(options.backend);
  const Model model = loadModel(options.model);
  if (options.output && !namesAnArchive(*options.output)) expectOneResult(model, options);
  NamedTensors results = model.execute(readFeed(model, options.feed), {options.only});

  // An optional output may have no value.
  std::erase_if(results, [](const NamedTensor& each) { return !each.tensor.defined(); });
  for (auto& [name, x] : results) {
    if (options.outputScale) x = x * scale;
  }
  if (!options.output) {
    for (const auto& [name, x] : results) std::cout << detail::escaped(name) << ": " << x << '\n';
  } else if (const std::string& path = *options.output; namesAnArchive(path)) {
    saveArchive(path, results, options.saving);
  } else if (results.empty()) {
    throw Error(path, "the model's output has no value");
  } else {
    const Tensor& x = results[0].tensor;
    saveArray(path, namesAPicture(path) ? pictureOf(x, options) : x, {}, options.saving);
  }
}

}  // namespace weft::cli
