#include <weft/compile.h>

#include "eager/backends.h"
#include "eager/recording/recorder.h"
#include "eager/recording/tape.h"
#include "runtime/compile/trace.h"
#include "runtime/tracer.h"

namespace weft::detail {
namespace {

constexpr size_t kMostTraces = 32;

void appendTypes(std::string& key, const Tensors& inputs) {
  appendBytes(key, reinterpret_cast<uintptr_t>(&currentBackend()));
  for (const Tensor& x : inputs) {
    appendBytes(key, x.dtype());
    appendBytes(key, static_cast<int8_t>(x.defined() ? x.rank() : -1));
    for (const int64_t length : x.shape()) appendBytes(key, length);
  }
}

}  // namespace

struct Traces::State {
  using Entry = std::pair<std::string, std::shared_ptr<const runtime::Trace>>;

  std::shared_ptr<const runtime::Trace> find(const std::string& key, const Tensors& inputs) {
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
      return entry.first == key && entry.second->holdsFor(inputs);
    });
    if (found == entries.end()) return nullptr;
    std::rotate(entries.begin(), found, found + 1);
    return entries.front().second;
  }

  /// Nothing if the trace's shapes turn out not to hold for these values. It is then dropped.
  std::optional<Outcome> tryToRun(const runtime::Trace& trace, Tensors& inputs) try {
    return trace.run(inputs);
  } catch (const runtime::ValuesNeeded&) {
    const std::lock_guard lock(mutex);
    std::erase_if(entries, [&](const Entry& entry) { return entry.second.get() == &trace; });
    return std::nullopt;
  }

  void add(Entry entry) {
    const std::lock_guard lock(mutex);
    if (entries.size() == kMostTraces) entries.pop_back();
    entries.insert(entries.begin(), std::move(entry));
  }

  runtime::ConstantFolder folder;
  std::mutex tracing;          ///< So that threads that arrive together make one trace.
  std::mutex mutex;            ///< Guards `entries`.
  std::vector<Entry> entries;  ///< The first is the one used most lately.
};

Traces::Traces() : state_(std::make_shared<State>()) {}

// A graph has lost what only the tape sees, such as `customGrad` and `stopGradient`.
bool Traces::isObserved(const Tensors& inputs) {
  return Recorder::current() != nullptr || Tape::isRecording() ||
         std::ranges::any_of(inputs, Tape::watches);
}

Outcome Traces::run(std::string key, Tensors inputs,
                    const std::function<Outcome(Tensors)>& f) const {
  appendTypes(key, inputs);
  std::unique_lock lock(state_->tracing, std::defer_lock);
  while (true) {
    if (const auto trace = state_->find(key, inputs)) {
      if (lock) lock.unlock();
      if (std::optional<Outcome> outcome = state_->tryToRun(*trace, inputs))
        return std::move(*outcome);
    } else if (lock) {
      break;
    } else {
      lock.lock();
    }
  }

  runtime::Trace::Cleanups cleanups;
  const auto cleanUp = [&](bool succeeded) {
    for (; !cleanups.empty(); cleanups.pop_back()) cleanups.back()(succeeded);
  };
  try {
    auto trace = std::make_shared<runtime::Trace>(f, inputs, state_->folder, cleanups);
    Outcome outcome = trace->run(inputs);
    cleanUp(true);
    state_->add({std::move(key), std::move(trace)});
    return outcome;
  } catch (...) {
    cleanUp(false);
    throw;
  }
}

}  // namespace weft::detail
