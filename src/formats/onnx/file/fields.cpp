#include "formats/onnx/file/fields.h"

#include "base/fail.h"

namespace weft::onnx {
namespace {

using Wire = protozero::pbf_wire_type;

[[noreturn]] void failToParse() { fail("protocol buffer", "it is cut short or damaged"); }

}  // namespace

bool Fields::next() try {
  if (!reader_.next()) return false;
  tag_ = reader_.tag();
  type_ = reader_.wire_type();
  switch (type_) {
    case Wire::varint: number_ = reader_.get_uint64(); break;
    case Wire::fixed32: number_ = reader_.get_fixed32(); break;
    case Wire::fixed64: number_ = reader_.get_fixed64(); break;
    default: {
      const protozero::data_view view = reader_.get_view();
      bytes_ = {view.data(), view.size()};
    }
  }
  return true;
} catch (const protozero::exception&) {
  failToParse();
}

void Fields::expect(Wire type) const {
  if (type_ != type) failToParse();
}

int64_t Fields::integer() const {
  expect(Wire::varint);
  return static_cast<int64_t>(number_);
}

std::string_view Fields::bytes() const {
  expect(Wire::length_delimited);
  return bytes_;
}

void Fields::appendIntegers(std::vector<int64_t>& list) const try {
  if (type_ == Wire::varint) return list.push_back(integer());
  const char* place = bytes().data();
  const char* const end = place + bytes_.size();
  while (place != end) list.push_back(static_cast<int64_t>(protozero::decode_varint(&place, end)));
} catch (const protozero::exception&) {
  failToParse();
}

std::string_view Fields::fixedNumbers(size_t width) const {
  if (type_ == (width == 4 ? Wire::fixed32 : Wire::fixed64)) {
    return {reinterpret_cast<const char*>(&number_), width};
  }
  if (bytes().size() % width != 0) failToParse();
  return bytes_;
}

}  // namespace weft::onnx
