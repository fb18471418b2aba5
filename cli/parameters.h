// An op's arguments, read one after another by the types in its row.
#pragma once

#include <weft/image_ops.h>

#include "value.h"

namespace weft::cli {

template <class T>
using As = std::type_identity<T>;

inline Tensor read(Arguments& a, size_t i, As<Tensor>) { return a.tensor(i); }
inline Tensor read(Arguments& a, size_t i, As<IndexTensor>) { return a.indices(i); }
inline Tensor read(Arguments& a, size_t i, As<MaskTensor>) { return a.tensor(i); }
inline Tensors read(Arguments& a, size_t i, As<Tensors>) { return a.tensors(i); }
inline bool read(Arguments& a, size_t i, As<bool>) { return a.flag(i); }
inline int read(Arguments& a, size_t i, As<int>) { return a.integer(i); }
inline int read(Arguments& a, size_t i, As<int64_t>) { return a.integer(i); }
inline double read(Arguments& a, size_t i, As<double>) { return a.number(i); }
inline ExactNumber read(Arguments& a, size_t i, As<ExactNumber>) { return a.exactNumber(i); }
inline Literal read(Arguments& a, size_t i, As<Literal>) { return a.literal(i); }
inline std::string_view read(Arguments& a, size_t i, As<std::string_view>) { return a.text(i); }
inline std::string read(Arguments& a, size_t i, As<std::string>) { return a.text(i); }
inline Shape read(Arguments& a, size_t i, As<Shape>) { return a.integers(i); }
inline PerAxis read(Arguments& a, size_t i, As<PerAxis>) { return a.integers(i); }
inline Axes read(Arguments& a, size_t i, As<Axes>) { return a.integers(i); }
inline Padding read(Arguments& a, size_t i, As<Padding>) { return a.padding(i); }
inline Padding::Pairs read(Arguments& a, size_t i, As<Padding::Pairs>) { return a.pairs(i); }
inline DType read(Arguments& a, size_t i, As<Choice<DType>>) { return a.dtype(i); }
inline DType read(Arguments& a, size_t i, As<std::optional<Choice<DType>>>) { return a.dtype(i); }

template <std::integral T>
T read(Arguments& a, size_t i, As<std::optional<T>>) {
  return static_cast<T>(a.largeInteger(i));
}

inline double read(Arguments& a, size_t i, As<std::optional<double>>) { return a.number(i); }

inline NormOrder read(Arguments& a, size_t i, As<NormOrder>) {
  return a.isText(i) ? NormOrder(a.text(i)) : NormOrder(a.number(i));
}

inline image::Numbers read(Arguments& a, size_t i, As<image::Numbers>) {
  image::Numbers numbers = 0;
  static_cast<std::vector<double>&>(numbers) = a.numbers(i);
  return numbers;
}

template <class Enum>
Choice<Enum> read(Arguments& a, size_t i, As<Choice<Enum>>) {
  if constexpr (std::same_as<Enum, RoundingMode>) return a.choice(i, {"floor", "round", "ceil"});
  if constexpr (std::same_as<Enum, DataFormat>) {
    if (a.op().find("1d") != std::string_view::npos) return a.choice(i, {"NWC", "NCW"});
    if (a.op().find("3d") != std::string_view::npos) return a.choice(i, {"NDHWC", "NCDHW"});
    return a.choice(i, {"NHWC", "NCHW"});
  }
  return a.text(i);
}

template <class T>
std::remove_cvref_t<T> readNext(Arguments& a) {
  return read(a, a.nextIndex(), As<std::remove_cvref_t<T>>());
}

template <class T>
std::remove_cvref_t<T> readNext(Arguments& a, std::remove_cvref_t<T> otherwise) {
  const size_t index = a.nextIndex();
  if (!a.has(index)) return otherwise;
  return read(a, index, As<std::remove_cvref_t<T>>());
}

/// A struct of options takes an argument for each of its fields.
template <class Options>
  requires std::is_aggregate_v<Options>
Options read(Arguments& a, size_t /*index*/, As<Options>) {
  Options options;
  options.withFields([&]<class... T>(T&... fields) { ((fields = readNext<T>(a, fields)), ...); });
  return options;
}

template <class T>
concept Readable = requires(Arguments& a) { read(a, 0, As<std::remove_cvref_t<T>>()); };

}  // namespace weft::cli
