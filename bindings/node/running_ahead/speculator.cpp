#include "running_ahead/speculator.h"

#include "eager/backends.h"
#include "eager/profiler.h"

namespace weft::addon {
namespace {

constexpr size_t kMostKnown = 4096;
constexpr size_t kMostTensors = std::tuple_size_v<decltype(CallQueue::Entry::tensors)>;

/// A smaller call is not worth waking a thread for.
constexpr int64_t kLargeInput = 4096;
/// A larger result hides JavaScript's time in any case, and may well not fit in memory.
constexpr int64_t kMostSpeculated = int64_t{1} << 24;

std::string_view bytesOf(const std::vector<double>& pattern) {
  return {reinterpret_cast<const char*>(pattern.data()), pattern.size() * sizeof(double)};
}

std::vector<TensorType> typesOf(const Tensors& tensors) {
  std::vector<TensorType> types;
  types.reserve(tensors.size());
  for (const Tensor& tensor : tensors) types.push_back({tensor.dtype(), tensor.shape()});
  return types;
}

bool anyExceeds(const Tensors& tensors, int64_t size) {
  return std::ranges::any_of(tensors, [&](const Tensor& x) { return x.size() > size; });
}

}  // namespace

Speculator::Verdict Speculator::lookUp(std::span<double> wire, const Kernel& kernel) {
  // A GPU has a queue of its own, and a profile lists what this thread ran.
  if (&currentBackend() != &cpuBackend() || isProfiling()) return Verdict::run;
  WireReader reader(wire);
  pattern_.assign(1, static_cast<double>(reader.integer()));
  inputs_.clear();
  reader.skim(pattern_, inputs_);

  // Such calls often work out a shape, which JavaScript is about to read.
  const auto isTinyAndReady = [&](int64_t handle) {
    if (handle == kAbsent) return true;
    const Tensor* tensor = queue_.ready(handle);
    return tensor != nullptr && tensor->size() <= kTinyInput;
  };
  if (std::ranges::all_of(inputs_, isTinyAndReady)) {
    if (queue_.length() == 0) --streak_;  // A program of tiny calls shouldn't pay for all this.
    return Verdict::run;
  }

  const auto found = kernel.hasStaticShapes ? known_.find(bytesOf(pattern_)) : known_.end();
  if (found != known_.end()) {
    const Known& known = found->second;
    const bool isWorthIt = known.isLarge || queue_.isUnderWay();
    if (isWorthIt && known.wireLength <= wire.size() && queue_.open()) {
      answer(known.call, wire);
      return Verdict::answered;
    }
  }
  queue_.finish();
  return kernel.hasStaticShapes && found == known_.end() ? Verdict::runAndLearn : Verdict::run;
}

void Speculator::answer(const KnownCall& call, std::span<double> wire) {
  CallQueue::Entry entry{&call};
  auto tensor = entry.tensors.begin();
  for (const int64_t handle : inputs_) *tensor++ = handle == kAbsent ? nullptr : &handles_[handle];
  std::array<int32_t, kMostTensors> outputs{};
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    outputs[i] = queue_.promise();
    *tensor++ = &handles_[outputs[i]];
  }
  queue_.add(entry);
  writeTypes(call.outputs, outputs, wire);
}

void Speculator::note(Verdict verdict, const Kernel& kernel, const Tensors& inputs,
                      const Attrs& attrs, const Tensors& outputs) {
  const bool isLarge = kernel.row == nullptr && anyExceeds(inputs, kLargeInput - 1);
  if (isLarge && streak_ < kStreak && threadCount() > 1) ++streak_;
  if (verdict != Verdict::runAndLearn || inputs.size() + outputs.size() > kMostTensors ||
      anyExceeds(outputs, kMostSpeculated)) {
    return;
  }
  if (known_.size() == kMostKnown) known_.clear();
  Known known{
      pattern_, {&kernel, typesOf(inputs), attrs, typesOf(outputs)}, isLarge, wireLength(outputs)};
  const std::string_view key = bytesOf(known.pattern);
  known_.emplace(key, std::move(known));
}

}  // namespace weft::addon
