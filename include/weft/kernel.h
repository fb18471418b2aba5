// Kernels: the named functions that ops ask a backend to run. See docs/adding-an-op.md.
#pragma once

#include <weft/buffer.h>
#include <weft/tensor.h>

#include <functional>
#include <variant>

namespace weft {

/// One argument of a kernel that is not a tensor: a number, a flag, a list of numbers or a text.
struct Attr {
  template <Number T>
  Attr(std::string key, T number) : name(std::move(key)), value(static_cast<double>(number)) {}
  Attr(std::string key, std::span<const int64_t> numbers);
  Attr(std::string key, std::vector<double> numbers);
  Attr(std::string key, std::initializer_list<double> numbers);
  Attr(std::string key, std::string_view text);
  Attr(std::string key, DType dtype);

  std::string name;
  std::variant<double, std::vector<double>, std::string> value;
};

/// A kernel's attributes. Asking for one that is missing, or of another type, is an error.
class Attrs {
 public:
  Attrs() = default;
  Attrs(std::initializer_list<Attr> attrs);

  /// Adds an attribute, or replaces the one of its name.
  void add(Attr attr);
  bool has(std::string_view name) const;

  /// A list of one counts as a number.
  double number(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  /// The same, for an attribute that may be missing.
  double number(std::string_view name, double fallback) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  /// A list of numbers. One alone counts as a list.
  std::vector<double> numbers(std::string_view name) const;
  /// A list of whole numbers. One alone counts as a list.
  std::vector<int64_t> integers(std::string_view name) const;
  /// False if it is missing.
  bool flag(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  std::string_view text(std::string_view name, std::string_view fallback) const;
  DType dtype(std::string_view name) const;
  /// Whether it is there and is a text, for one that may be of several types.
  bool isText(std::string_view name) const;

  auto begin() const { return attrs_.begin(); }
  auto end() const { return attrs_.end(); }

 private:
  const Attr& find(std::string_view name) const;

  std::vector<Attr> attrs_;
};

/// A kernel's view of a tensor: computed, and stored on the kernel's backend.
struct Array {
  Shape shape;
  BufferPtr buffer;

  Array() = default;
  Array(const Shape& lengths, BufferPtr stored) : shape(lengths), buffer(std::move(stored)) {}
  Array(const Shape& lengths, HostBuffer&& stored);

  DType dtype() const { return buffer->dtype(); }

  /// The buffer of an array in main memory, as a "cpu" kernel's inputs are.
  const HostBuffer& host() const;
};

using Arrays = std::vector<Array>;

/// A kernel for one backend. It must check its arguments: they need not have come through an op.
using KernelFunction = std::function<Arrays(const Arrays& inputs, const Attrs& attrs)>;

/// A kernel for every backend, made of ops. Without a gradient of its own it has theirs.
using ComposedKernel = std::function<Tensors(const Tensors& inputs, const Attrs& attrs)>;

/// Adds a kernel to a backend, or replaces the one of that name.
void registerKernel(std::string_view name, std::string_view backend, KernelFunction kernel);

/// Adds a kernel that serves every backend without one of its own under that name.
void registerKernel(std::string_view name, ComposedKernel kernel);

/// Runs a kernel on the current backend, or on the CPU if the backend lacks it, and records it for
/// gradients. The built-in ones take tfjs's inputs, in its order, and its attributes. An optional
/// input that is left out is a tensor of shape [0].
Tensors runKernel(std::string_view name, const Tensors& inputs, const Attrs& attrs = {});

/// The names that `runKernel` knows on every backend, sorted.
std::vector<std::string> kernelNames();

}  // namespace weft
