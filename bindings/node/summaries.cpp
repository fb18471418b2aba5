#include "summaries.h"

#include <weft/tensorboard.h>

namespace weft::addon {
namespace {

napi_value openSummaries(const Call& call) {
  const Js& js = call.js;
  auto writer = std::make_unique<SummaryWriter>(js.text(call.args[0]), js.text(call.args[1]));
  const napi_finalize destroy = [](auto /*env*/, void* data, void* /*hint*/) {
    delete static_cast<SummaryWriter*>(data);
  };
  const auto external = js.get<napi_value>(napi_create_external, writer.get(), destroy, nullptr);
  [[maybe_unused]] const SummaryWriter* heldByExternal = writer.release();
  return external;
}

SummaryWriter& summaryWriterOf(const Call& call) {
  return *static_cast<SummaryWriter*>(call.js.get<void*>(napi_get_value_external, call.args[0]));
}

/// The second argument of the functions that write.
struct SummaryLabel {
  explicit SummaryLabel(const Call& call) {
    const auto field = [&](const char* key) {
      return call.js.get<napi_value>(napi_get_named_property, call.args[1], key);
    };
    name = call.js.text(field("name"));
    description = call.js.text(field("description"));
    step = call.js.get<int64_t>(napi_get_value_int64, field("step"));
  }

  std::string name;
  std::string description;
  int64_t step;
};

napi_value writeScalar(const Call& call) {
  const SummaryLabel label(call);
  const auto value = call.js.get<double>(napi_get_value_double, call.args[2]);
  summaryWriterOf(call).scalar(label.name, value, label.step, label.description);
  return nullptr;
}

napi_value writeHistogram(const Call& call) {
  const SummaryLabel label(call);
  const auto buckets = call.js.get<int64_t>(napi_get_value_int64, call.args[3]);
  summaryWriterOf(call).histogram(label.name, call.tensorAt(2), label.step,
                                  {buckets, label.description});
  return nullptr;
}

napi_value flushSummaries(const Call& call) {
  summaryWriterOf(call).flush();
  return nullptr;
}

constexpr Export kSummaryExports[] = {
    {"openSummaries", entry<openSummaries>},
    {"writeScalar", entry<writeScalar>},
    {"writeHistogram", entry<writeHistogram>},
    {"flushSummaries", entry<flushSummaries>},
};

}  // namespace

std::span<const Export> summaryExports() { return kSummaryExports; }

}  // namespace weft::addon
