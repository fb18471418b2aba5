// The files beside a model that hold its tensors.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "formats/files/file.h"
#include "formats/onnx/file/limits.h"

namespace weft::onnx {

class ExternalData {
 public:
  /// The path is missing if the model came from memory.
  ExternalData(std::optional<std::filesystem::path> model, Allowance& allowance)
      : model_(std::move(model)), allowance_(allowance) {}

  /// The file at a location, which must be in the model's folder. It is valid until the next call.
  const RegularFile& open(std::string_view location);

 private:
  std::filesystem::path pathOf(std::string_view location) const;

  std::optional<std::filesystem::path> model_;
  Allowance& allowance_;
  /// Only the last one stays open, as a model may have a file for each of thousands of tensors.
  std::optional<RegularFile> file_;
  std::string location_;
  std::set<std::pair<dev_t, ino_t>> counted_;
};

}  // namespace weft::onnx
