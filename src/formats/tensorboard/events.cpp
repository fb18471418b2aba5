#include "formats/tensorboard/events.h"

#include <array>
#include <bit>
#include <chrono>
#include <protozero/pbf_writer.hpp>

namespace weft::tensorboard {
namespace {

using protozero::pbf_writer;

// The numbers of the fields, by message.
enum EventField : uint8_t { kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5 };
enum SummaryField : uint8_t { kValue = 1 };
enum ValueField : uint8_t { kTag = 1, kSimpleValue = 2, kTensor = 8, kMetadata = 9 };
enum MetadataField : uint8_t { kPluginData = 1, kDescription = 3 };
enum PluginField : uint8_t { kPluginName = 1 };
enum TensorField : uint8_t { kDType = 1, kShape = 2, kDoubles = 6 };
enum ShapeField : uint8_t { kDimension = 2 };
enum DimensionField : uint8_t { kSize = 1 };
constexpr int32_t kFloat64 = 2;

void addText(pbf_writer& message, protozero::pbf_tag_type field, std::string_view text) {
  if (!text.empty()) message.add_string(field, text.data(), text.size());
}

/// An event of this moment, whose other fields `fill` adds.
template <class Fill>
std::string eventWith(const Fill& fill) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  std::string bytes;
  pbf_writer event(bytes);
  event.add_double(kWallTime, now.count());
  fill(event);
  return bytes;
}

template <class Fill>
std::string summaryEvent(const Label& label, std::string_view plugin, const Fill& fill) {
  return eventWith([&](pbf_writer& event) {
    event.add_int64(kStep, label.step);
    pbf_writer summary(event, kSummary);
    pbf_writer value(summary, kValue);
    addText(value, kTag, label.name);
    fill(value);
    pbf_writer metadata(value, kMetadata);
    addText(metadata, kDescription, label.description);
    pbf_writer pluginData(metadata, kPluginData);
    addText(pluginData, kPluginName, plugin);
  });
}

/// CRC-32C, rotated and offset as TFRecord has it.
uint32_t maskedChecksum(std::string_view bytes) {
  static constexpr auto kRemainders = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1) ^ ((rest & 1) * 0x82f63b78U);
      table[byte] = rest;
    }
    return table;
  }();
  uint32_t sum = ~0U;
  for (const char byte : bytes) sum = (sum >> 8) ^ kRemainders[static_cast<uint8_t>(sum ^ byte)];
  return std::rotr(~sum, 15) + 0xa282ead8U;
}

template <class Integer>
std::string littleEndian(Integer number) {
  std::string bytes;
  for (size_t i = 0; i < sizeof number; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

}  // namespace

std::string versionEvent() {
  return eventWith([](pbf_writer& event) { addText(event, kFileVersion, "brain.Event:2"); });
}

std::string scalarEvent(const Label& label, float value) {
  return summaryEvent(label, "scalars",
                      [&](pbf_writer& message) { message.add_float(kSimpleValue, value); });
}

std::string histogramEvent(const Label& label, std::span<const Bucket> buckets) {
  return summaryEvent(label, "histograms", [&](pbf_writer& message) {
    pbf_writer tensor(message, kTensor);
    tensor.add_enum(kDType, kFloat64);
    {
      pbf_writer shape(tensor, kShape);
      for (const size_t size : {buckets.size(), size_t{3}}) {
        pbf_writer(shape, kDimension).add_uint64(kSize, size);
      }
    }
    protozero::packed_field_double numbers(tensor, kDoubles);
    for (const auto& [left, right, count] : buckets) {
      for (const double number : {left, right, count}) numbers.add_element(number);
    }
  });
}

std::string recordOf(std::string_view event) {
  std::string record = littleEndian<uint64_t>(event.size());
  record += littleEndian(maskedChecksum(record));
  record += event;
  return record + littleEndian(maskedChecksum(event));
}

}  // namespace weft::tensorboard
