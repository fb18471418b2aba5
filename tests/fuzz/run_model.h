// How the targets for model files run what they have loaded.
#pragma once

#include <sys/time.h>
#include <weft/model.h>

#include <csignal>

#include "fuzz/target.h"
#include "runtime/foresight.h"

namespace weft::fuzz {

inline constexpr int64_t kMostInputElements = 1 << 14;

/// A loop may rightly never end, so a run is cancelled once it has taken 0.2 s of the CPU's time.
inline void runModel(const Model& model, const NamedTensors& inputs) {
  static std::atomic<bool> cancel;
  std::signal(SIGVTALRM, [](int) { cancel = true; });
  const itimerval once{.it_value = {.tv_usec = 200000}};
  setitimer(ITIMER_VIRTUAL, &once, nullptr);
  cancel = false;

  const runtime::Work work = [&](const Tensors& given) {
    NamedTensors named = inputs;
    for (size_t i = 0; i < given.size(); ++i) named[i].tensor = given[i];
    Tensors results;
    for (const auto& [_, y] : model.execute(named, {.cancel = &cancel})) results.push_back(y);
    return results;
  };
  Tensors given;
  for (const auto& [_, x] : inputs) given.push_back(x);
  const auto types = runtime::foresee(work, given, [](const Tensor&) { return true; });
  const Tensors results = work(given);
  require(results.size() == model.outputs().size(), "a model gives each of its outputs");
  for (size_t i = 0; types && i < results.size(); ++i) {
    const auto& [dtype, shape] = types->at(i);
    require(results[i].dtype() == dtype && results[i].shape() == shape, "types are as foreseen");
  }
}

}  // namespace weft::fuzz
