#include "wire.h"

#include <weft/arrange.h>

#include <algorithm>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/node.h"
#include "eager/run_kernel.h"

namespace weft::addon {
namespace {

constexpr int64_t kMostPreviewed = 16;
enum AttrKind : uint8_t { kNumber, kList, kText };

int64_t wholeNumber(double number) {
  const auto whole = detail::saturate<int64_t>(number);
  if (static_cast<double>(whole) != number) fail("weft-node", "{} is not a whole number", number);
  return whole;
}

std::span<double>::iterator writeType(DType dtype, const Shape& shape,
                                      std::span<double>::iterator out) {
  *out++ = static_cast<int>(dtype);
  *out++ = shape.rank();
  return std::ranges::copy(shape, out).out;
}

/// Writes a small tensor's values as a list, if they are at hand, and otherwise an empty list.
void writePreview(const Tensor& tensor, std::span<double>::iterator out) {
  const HostBuffer* stored = TensorAccess::node("weft-node", tensor)->host();
  const bool isShown = stored != nullptr && stored->size() <= kMostPreviewed;
  *out = 0;
  withElementType(tensor.dtype(), [&]<class T>(const T&) {
    if constexpr (Number<T>) {
      if (!isShown) return;
      *out = static_cast<double>(stored->size());
      std::copy_n(stored->data<T>(), stored->size(), out + 1);
    }
  });
}

}  // namespace

DType dtypeAt(int64_t index) {
  if (index < 0 || index > static_cast<int64_t>(DType::string)) {
    fail("weft-node", "the dtype must be bool, int32, float32, complex64 or string");
  }
  return static_cast<DType>(index);
}

Tensor TensorType::view(const Tensor& held) const {
  return dtype == held.dtype() && shape == held.shape() ? held : reshape(held, shape).cast(dtype);
}

std::span<const double> WireReader::take(int64_t count) {
  if (count < 0 || count > std::ssize(rest_)) fail("weft-node", "a call runs off its wire");
  const auto taken = rest_.first(count);
  rest_ = rest_.subspan(count);
  return taken;
}

int64_t WireReader::integer() { return wholeNumber(take(1)[0]); }

std::string WireReader::text() {
  const auto bytes = list();
  std::string result(bytes.size(), '\0');
  std::ranges::transform(bytes, result.begin(), detail::saturate<uint8_t, double>);
  return result;
}

const Tensor& WireReader::tensor(const Handles& handles) {
  const int64_t handle = integer();
  if (handle == kAbsent) return made_.emplace_front(orAbsent(Tensor()));
  const Tensor& held = handles[handle];
  const DType dtype = dtypeAt(integer());
  const auto lengths = list();
  if (dtype == held.dtype() && std::ranges::equal(lengths, held.shape())) return held;

  TensorType type{dtype};
  for (const double length : lengths) type.shape.append(wholeNumber(length));
  return made_.emplace_front(type.view(held));
}

Tensors WireReader::tensors(int64_t count, const Handles& handles) {
  Tensors result;
  result.reserve(std::min(static_cast<size_t>(count), rest_.size()));
  while (std::ssize(result) < count) result.push_back(tensor(handles));
  return result;
}

Attrs WireReader::attrs() {
  Attrs result;
  for (int64_t count = integer(); count > 0; --count) {
    std::string name = text();
    const int64_t kind = integer();
    if (kind == kNumber) {
      result.add({std::move(name), take(1)[0]});
    } else if (kind == kList) {
      const auto numbers = list();
      result.add({std::move(name), std::vector(numbers.begin(), numbers.end())});
    } else {
      result.add({std::move(name), text()});
    }
  }
  return result;
}

void WireReader::skim(std::vector<double>& pattern, std::vector<int64_t>& handles) {
  const auto keep = [&](const auto& pass) {
    const double* start = rest_.data();
    pass();
    pattern.insert(pattern.end(), start, rest_.data());
  };
  for (int64_t count = integer(); count > 0; --count) {
    const bool isAbsent = handles.emplace_back(integer()) == kAbsent;
    pattern.push_back(isAbsent ? 0 : 1);
    if (!isAbsent) keep([&] { take(1), list(); });
  }
  pattern.push_back(-1);
  keep([&] {
    for (int64_t count = integer(); count > 0; --count) {
      list();
      integer() == kNumber ? take(1) : list();
    }
  });
}

size_t wireLength(std::span<const Tensor> tensors) {
  size_t length = 2 + kMostPreviewed;
  for (const Tensor& tensor : tensors) length += 3 + tensor.shape().size();
  return length;
}

void writeTypes(std::span<const TensorType> types, std::span<const int32_t> handles,
                std::span<double> wire) {
  auto out = wire.begin();
  *out++ = static_cast<double>(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    *out = handles[i];
    out = writeType(types[i].dtype, types[i].shape, out + 1);
  }
  *out = 0;
}

void writeTensors(std::span<Tensor> tensors, Handles& handles, std::span<double> wire) {
  auto out = wire.begin();
  *out++ = static_cast<double>(tensors.size());
  for (Tensor& tensor : tensors) {
    double& handle = *out++;
    out = writeType(tensor.dtype(), tensor.shape(), out);
    if (tensors.size() == 1) writePreview(tensor, out);
    handle = handles.add(std::move(tensor));
  }
}

}  // namespace weft::addon
