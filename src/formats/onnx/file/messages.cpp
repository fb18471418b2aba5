#include "formats/onnx/file/messages.h"

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "formats/onnx/file/fields.h"

namespace weft::onnx {
namespace {

std::string_view domainOf(const Fields& field) {
  return field.bytes() == "ai.onnx" ? "" : field.bytes();
}

void addOpset(Opsets& opsets, std::string_view bytes) {
  std::string_view domain;
  int64_t version = 0;
  for (Fields field(bytes); field.next();) {
    if (field.tag() == 1) domain = domainOf(field);
    if (field.tag() == 2) version = field.integer();
  }
  opsets[domain] = std::max(opsets[domain], version);
}

std::optional<std::string_view> fieldOf(std::string_view message, uint32_t tag) {
  std::optional<std::string_view> found;
  for (Fields field(message); field.next();) {
    if (field.tag() == tag) found = field.bytes();
  }
  return found;
}

Ints declaredLengths(std::string_view shape) {
  Ints lengths;
  for (Fields axis(shape); axis.next();) {
    if (axis.tag() != 1) continue;
    int64_t& length = lengths.emplace_back(-1);
    for (Fields field(axis.bytes()); field.next();) {
      if (field.tag() == 1) length = std::max<int64_t>(field.integer(), -1);
    }
  }
  return lengths;
}

}  // namespace

AttributeProto::AttributeProto(std::string_view bytes) {
  // The oldest files don't state the kind. These are the kinds of the fields from 2 to 9.
  const auto kindOf = [](uint32_t tag) { return static_cast<Kind>(tag - 1); };
  Kind found = Kind::none;
  for (Fields field(bytes); field.next();) {
    if (field.tag() >= 2 && field.tag() <= 9) found = kindOf(field.tag());
    switch (field.tag()) {
      case 1: name = field.bytes(); break;
      case 2:
      case 7: {
        const std::string_view numbers = field.fixedNumbers(sizeof(float));
        const size_t before = reals.size();
        reals.resize(before + numbers.size() / sizeof(float));
        if (!numbers.empty()) std::memcpy(&reals[before], numbers.data(), numbers.size());
        break;
      }
      case 3:
      case 8: field.appendIntegers(integers); break;
      case 4:
      case 9: texts.push_back(field.bytes()); break;
      case 5:
      case 6:
      case 22: message = field.bytes(); break;
      case 20: kind = static_cast<Kind>(std::min<uint64_t>(field.integer(), 12)); break;
      case 21: reference = field.bytes(); break;
      default: break;
    }
  }
  if (kind == Kind::none) kind = found;
  // A writer may leave out a value that is zero.
  if (kind == Kind::real) reals.resize(1);
  if (kind == Kind::integer) integers.resize(1);
  if (kind == Kind::text) texts.resize(1);
}

NodeProto::NodeProto(std::string_view bytes) {
  for (Fields field(bytes); field.next();) {
    switch (field.tag()) {
      case 1: inputs.push_back(field.bytes()); break;
      case 2: outputs.push_back(field.bytes()); break;
      case 3: name = field.bytes(); break;
      case 4: type = field.bytes(); break;
      case 5: attributes.push_back(field.bytes()); break;
      case 7: domain = domainOf(field); break;
      case 8: overload = field.bytes(); break;
      default: break;
    }
  }
}

ValueInfoProto::ValueInfoProto(std::string_view bytes) : name(fieldOf(bytes, 1).value_or("")) {
  std::string_view type = fieldOf(bytes, 2).value_or("");
  if (const auto optional = fieldOf(type, 9)) {
    isOptional = true;
    type = fieldOf(*optional, 1).value_or("");
  }
  for (Fields field(fieldOf(type, 1).value_or("")); field.next();) {
    if (field.tag() == 1) elementType = field.integer();
    if (field.tag() == 2) shape = declaredLengths(field.bytes());
  }
}

GraphProto::GraphProto(std::string_view bytes) {
  for (Fields field(bytes); field.next();) {
    switch (field.tag()) {
      case 1: nodes.push_back(field.bytes()); break;
      case 5: initializers.push_back(field.bytes()); break;
      case 11: inputs.push_back(field.bytes()); break;
      case 12: outputs.push_back(field.bytes()); break;
      case 15: sparseInitializers.push_back(field.bytes()); break;
      default: break;
    }
  }
}

FunctionProto::FunctionProto(std::string_view bytes) {
  for (Fields field(bytes); field.next();) {
    switch (field.tag()) {
      case 1: name = field.bytes(); break;
      case 4: inputs.push_back(field.bytes()); break;
      case 5: outputs.push_back(field.bytes()); break;
      case 7: nodes.push_back(field.bytes()); break;
      case 9: addOpset(opsets, field.bytes()); break;
      case 10: domain = domainOf(field); break;
      case 11: defaults.push_back(field.bytes()); break;
      case 13: overload = field.bytes(); break;
      default: break;
    }
  }
}

ModelProto::ModelProto(std::string_view bytes) {
  int64_t irVersion = 0;
  int graphs = 0;
  for (Fields field(bytes); field.next();) {
    switch (field.tag()) {
      case 1: irVersion = field.integer(); break;
      case 7:
        graph = field.bytes();
        ++graphs;
        break;
      case 8: addOpset(opsets, field.bytes()); break;
      case 25: functions.push_back(field.bytes()); break;
      default: break;
    }
  }
  if (graphs != 1) fail("model", "it must have one graph, but has {}", graphs);
  // The list of opsets came with version 3. It follows the graph.
  if (opsets.empty() && irVersion >= 3) fail("model", "it names no opset, so it may be cut short");
  if (opsets.empty()) opsets[""] = 1;
}

bool ModelProto::begins(std::string_view bytes) try {
  using enum protozero::pbf_wire_type;
  for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next(); reader.skip()) {
    const uint32_t tag = reader.tag();
    if (reader.wire_type() != (tag == 1 || tag == 5 ? varint : length_delimited)) return false;
    if (tag == 7) return true;
    if (tag > 8 && tag != 14 && tag != 20 && tag != 25) return false;
  }
  return false;
} catch (const protozero::exception&) {
  return false;
}

}  // namespace weft::onnx
