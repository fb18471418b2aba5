// TensorFlow's `Event` messages, and the records that hold them in a file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace weft::tensorboard {

/// What a summary says beside its value.
struct Label {
  std::string_view name;
  std::string_view description;
  int64_t step;
};

struct Bucket {
  double left;
  double right;
  double count;
};

/// The first event of a file.
std::string versionEvent();
std::string scalarEvent(const Label& label, float value);
std::string histogramEvent(const Label& label, std::span<const Bucket> buckets);

/// A TFRecord: the length and then the bytes, each followed by its checksum.
std::string recordOf(std::string_view event);

}  // namespace weft::tensorboard
