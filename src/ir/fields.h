// The list of an op's parameters, through which they are read from and written to attributes.
#pragma once

#include <weft/kernel.h>

#include <optional>

#include "base/small_vector.h"
#include "base/spellings.h"

/// Lists a definition's parameters, whose names are those of tfjs's attributes. One that is missing
/// keeps its default, unless it stands here as `required(name)`.
#define WEFT_FIELDS(...)                                        \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__; \
  std::vector<::weft::ir::Field> fields() { return {__VA_ARGS__}; }

namespace weft::ir {

/// Axes, lengths and the like.
using Ints = SmallVector<int64_t, 8>;

// A parameter may be of any type that has these two functions.

void readAttr(const Attrs& attrs, std::string_view name, bool& value);
void readAttr(const Attrs& attrs, std::string_view name, int64_t& value);
void readAttr(const Attrs& attrs, std::string_view name, double& value);
void readAttr(const Attrs& attrs, std::string_view name, DType& value);
void readAttr(const Attrs& attrs, std::string_view name, Ints& value);
void readAttr(const Attrs& attrs, std::string_view name, Shape& value);
void readAttr(const Attrs& attrs, std::string_view name, std::vector<double>& value);
void readAttr(const Attrs& attrs, std::string_view name, std::string& value);

template <class T>
  requires std::constructible_from<Attr, std::string, const T&>
void writeAttr(Attrs& attrs, std::string_view name, const T& value) {
  attrs.add(Attr(std::string(name), value));
}

inline void readAttr(const Attrs& attrs, std::string_view name, ExactNumber& value) {
  value = attrs.number(name);
}
inline void writeAttr(Attrs& attrs, std::string_view name, const ExactNumber& value) {
  writeAttr(attrs, name, value.nearest());
}

template <class Enum>
concept Spelled = requires(Enum value) { spellingsOf(value); };

template <Spelled Enum>
void readAttr(const Attrs& attrs, std::string_view name, Enum& value) {
  value = enumNamed<Enum>(attrs.text(name));
}
template <Spelled Enum>
void writeAttr(Attrs& attrs, std::string_view name, const Enum& value) {
  writeAttr(attrs, name, spellingOf(value));
}

template <class Enum>
void readAttr(const Attrs& attrs, std::string_view name, Choice<Enum>& value) {
  value = attrs.text(name);
}
template <class Enum>
void writeAttr(Attrs& attrs, std::string_view name, const Choice<Enum>& value) {
  writeAttr(attrs, name, value.name());
}

template <class T>
void readAttr(const Attrs& attrs, std::string_view name, std::optional<T>& value) {
  readAttr(attrs, name, value.emplace());
}
template <class T>
void writeAttr(Attrs& attrs, std::string_view name, const std::optional<T>& value) {
  if (value) writeAttr(attrs, name, *value);
}

/// One parameter of one op.
struct Field {
  template <class T>
    requires(!std::same_as<std::remove_const_t<T>, Field>)
  Field(T& parameter)
      : address(&parameter),
        read([](const Attrs& attrs, std::string_view name, void* value) {
          readAttr(attrs, name, *static_cast<T*>(value));
        }),
        write([](Attrs& attrs, std::string_view name, const void* value) {
          writeAttr(attrs, name, *static_cast<const T*>(value));
        }) {}

  void* address;
  void (*read)(const Attrs& attrs, std::string_view name, void* value);
  void (*write)(Attrs& attrs, std::string_view name, const void* value);
  bool isRequired = false;
};

inline Field required(Field field) {
  field.isRequired = true;
  return field;
}

/// `names` is the text of the list. Of a name such as `window.strides`, the last part counts.
void readFields(std::string_view names, std::span<const Field> fields, const Attrs& attrs);
Attrs writeFields(std::string_view names, std::span<const Field> fields);

}  // namespace weft::ir
