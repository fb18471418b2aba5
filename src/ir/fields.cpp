#include "ir/fields.h"

namespace weft::ir {
namespace {

/// Removes the first entry of a list, and returns its name.
std::string_view takeFieldName(std::string_view& names) {
  std::string_view entry = names.substr(0, names.find(','));
  names.remove_prefix(std::min(entry.size() + 1, names.size()));
  entry.remove_prefix(entry.find_last_of(" (.") + 1);
  return entry.substr(0, entry.find(')'));
}

}  // namespace

void readAttr(const Attrs& attrs, std::string_view name, bool& value) {
  value = attrs.number(name) != 0;
}
void readAttr(const Attrs& attrs, std::string_view name, int64_t& value) {
  value = attrs.integer(name);
}
void readAttr(const Attrs& attrs, std::string_view name, double& value) {
  value = attrs.number(name);
}
void readAttr(const Attrs& attrs, std::string_view name, DType& value) {
  value = attrs.dtype(name);
}
void readAttr(const Attrs& attrs, std::string_view name, Ints& value) {
  value = attrs.integers(name);
}
void readAttr(const Attrs& attrs, std::string_view name, Shape& value) {
  value = attrs.integers(name);
}
void readAttr(const Attrs& attrs, std::string_view name, std::vector<double>& value) {
  value = attrs.numbers(name);
}
void readAttr(const Attrs& attrs, std::string_view name, std::string& value) {
  value = attrs.text(name);
}

void readFields(std::string_view names, std::span<const Field> fields, const Attrs& attrs) {
  for (const Field& field : fields) {
    const std::string_view name = takeFieldName(names);
    if (field.isRequired || attrs.has(name)) field.read(attrs, name, field.address);
  }
}

Attrs writeFields(std::string_view names, std::span<const Field> fields) {
  Attrs attrs;
  for (const Field& field : fields) field.write(attrs, takeFieldName(names), field.address);
  return attrs;
}

}  // namespace weft::ir
