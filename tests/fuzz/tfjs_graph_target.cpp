// An input is the text of a model.json, whose constants may be the few weights that are given here.
#include <weft/model.h>

#include <condition_variable>
#include <thread>

#include "formats/tfjs/graph/graph_model.h"
#include "fuzz/target.h"
#include "runtime/loaded_model.h"

void weft::fuzz::consume(std::string_view bytes) {
  const NamedTensors weights{
      {"w", ones({2, 2, 2, 2})},           {"v", tensor({1, -2})}, {"i", scalar(1, DType::int32)},
      {"k", tensor({1, 0}, DType::int32)}, {"b", scalar(true)},    {"s", tensor({"a b", "c"})}};
  const Model model(std::make_shared<runtime::LoadedModel>(
      "fuzz", tfjs::importModel({"fuzz", bytes, {}}, weights)));
  // A loop may rightly never end.
  std::atomic<bool> cancel = false;
  const std::jthread timer([&](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(100),
                                           [] { return false; });
    cancel = true;
  });
  NamedTensors inputs;
  for (const ValueInfo& input : model.inputs()) inputs.push_back({input.name, weights["w"]});
  require(model.execute(inputs, {.cancel = &cancel}).size() == model.outputs().size(),
          "a model gives each of its outputs");
}
