#include "speculator.h"

#include "eager/backends.h"
#include "eager/profiler.h"

namespace weft::addon {
namespace {

constexpr size_t kMostKnown = 4096;
constexpr size_t kMostTensors = std::tuple_size_v<decltype(Backlog::Entry::tensors)>;

/// A smaller call is not worth waking a thread for.
constexpr int64_t kLargeInput = 4096;
/// A larger result hides JavaScript's time in any case, and may well not fit in memory.
constexpr int64_t kMostForeseen = int64_t{1} << 24;

std::string_view bytesOf(const std::vector<double>& pattern) {
  return {reinterpret_cast<const char*>(pattern.data()), pattern.size() * sizeof(double)};
}

std::vector<Form> formsOf(const Tensors& tensors) {
  std::vector<Form> forms;
  forms.reserve(tensors.size());
  for (const Tensor& tensor : tensors) forms.push_back({tensor.dtype(), tensor.shape()});
  return forms;
}

bool anyExceeds(const Tensors& tensors, int64_t size) {
  return std::ranges::any_of(tensors, [&](const Tensor& x) { return x.size() > size; });
}

}  // namespace

Forecast::Verdict Forecast::lookUp(std::span<double> wire, const Kernel& kernel) {
  // A GPU has a queue of its own, and a profile lists what this thread ran.
  if (&currentBackend() != &cpuBackend() || isProfiling()) return Verdict::run;
  WireReader reader(wire);
  pattern_.assign(1, static_cast<double>(reader.integer()));
  inputs_.clear();
  reader.skim(pattern_, inputs_);

  // Such calls often work out a shape, which JavaScript is about to read.
  const auto isTinyAndReady = [&](int64_t handle) {
    if (handle == kAbsent) return true;
    const Tensor* tensor = backlog_.ready(handle);
    return tensor != nullptr && tensor->size() <= kTinyInput;
  };
  if (std::ranges::all_of(inputs_, isTinyAndReady)) {
    if (backlog_.length() == 0) --streak_;  // A program of tiny calls shouldn't pay for all this.
    return Verdict::run;
  }

  const auto found = kernel.isForeseeable ? known_.find(bytesOf(pattern_)) : known_.end();
  if (found != known_.end()) {
    const Known& known = found->second;
    const bool isWorthIt = known.isLarge || backlog_.isUnderWay();
    if (isWorthIt && known.wireLength <= wire.size() && backlog_.open()) {
      answer(known.call, wire);
      return Verdict::answered;
    }
  }
  backlog_.finish();
  return kernel.isForeseeable && found == known_.end() ? Verdict::runAndLearn : Verdict::run;
}

void Forecast::answer(const KnownCall& call, std::span<double> wire) {
  Backlog::Entry entry{&call};
  auto tensor = entry.tensors.begin();
  for (const int64_t handle : inputs_) *tensor++ = handle == kAbsent ? nullptr : &handles_[handle];
  std::array<int32_t, kMostTensors> outputs{};
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    outputs[i] = backlog_.promise();
    *tensor++ = &handles_[outputs[i]];
  }
  backlog_.add(entry);
  writeForms(call.outputs, outputs, wire);
}

void Forecast::note(Verdict verdict, const Kernel& kernel, const Tensors& inputs,
                    const Attrs& attrs, const Tensors& outputs) {
  const bool isLarge = kernel.row == nullptr && anyExceeds(inputs, kLargeInput - 1);
  if (isLarge && streak_ < kStreak && threadCount() > 1) ++streak_;
  if (verdict != Verdict::runAndLearn || inputs.size() + outputs.size() > kMostTensors ||
      anyExceeds(outputs, kMostForeseen)) {
    return;
  }
  if (known_.size() == kMostKnown) known_.clear();
  Known known{
      pattern_, {&kernel, formsOf(inputs), attrs, formsOf(outputs)}, isLarge, wireLength(outputs)};
  const std::string_view key = bytesOf(known.pattern);
  known_.emplace(key, std::move(known));
}

}  // namespace weft::addon
