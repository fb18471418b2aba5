// The fields of one protocol buffer message.
#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace weft::onnx {

/// A damaged message, or a field of another wire type than is asked for, is an `Error`.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next();
  uint32_t tag() const { return tag_; }

  int64_t integer() const;
  std::string_view bytes() const;

  /// The numbers of a repeated field, packed or not.
  void appendIntegers(std::vector<int64_t>& list) const;

  /// The same for numbers of 4 or 8 bytes, as they lie in the file. It is valid until `next`.
  std::string_view fixedNumbers(size_t width) const;

 private:
  void expect(protozero::pbf_wire_type type) const;

  protozero::pbf_reader reader_;
  uint32_t tag_ = 0;
  protozero::pbf_wire_type type_{};
  uint64_t number_ = 0;
  std::string_view bytes_;
};

}  // namespace weft::onnx
