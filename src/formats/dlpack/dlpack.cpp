#include <dlpack/dlpack.h>
#include <weft/dlpack.h>

#include <cstring>

#include "base/dtype.h"
#include "base/fail.h"
#include "base/shape.h"
#include "eager/deferral/deferral.h"
#include "eager/sharing/layout.h"

namespace weft {
namespace {

// DLPack's headers name it from version 0.8 on.
constexpr uint8_t kBoolCode = 6;

std::optional<DLDataType> dlpackTypeOf(DType dtype) {
  if (dtype == DType::string) return std::nullopt;
  const auto type = [&](int code) {
    return DLDataType{static_cast<uint8_t>(code), static_cast<uint8_t>(8 * elementSize(dtype)), 1};
  };
  if (dtype == DType::boolean) return type(kBoolCode);
  if (dtype == DType::complex64) return type(kDLComplex);
  if (dtype == DType::bfloat16) return type(kDLBfloat);
  if (dtype == DType::uint8 || dtype == DType::uint16) return type(kDLUInt);
  return type(isFloating(dtype) ? kDLFloat : kDLInt);
}

DType dtypeOfDLPack(DLDataType type) {
  if (type.lanes != 1) fail("fromDLPack", "an element has {} lanes, not 1", type.lanes);
  for (size_t i = 0; i < kDTypeTraits.size(); ++i) {
    const auto known = dlpackTypeOf(static_cast<DType>(i));
    if (known && known->code == type.code && known->bits == type.bits) return static_cast<DType>(i);
  }
  constexpr std::array kKinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  if (type.code >= kKinds.size()) fail("fromDLPack", "the type code {} is unknown", type.code);
  fail("fromDLPack", "Weft has no dtype {}{}", kKinds[type.code], type.bits);
}

void expectMainMemory(const DLDevice& device) {
  // By DLPack's numbers, of which an older header lacks the last.
  constexpr std::array kNames{"",       "",          "CUDA",         "CUDA host",    "OpenCL",
                              "",       "",          "Vulkan",       "Metal",        "VPI",
                              "ROCm",   "ROCm host", "an extension", "CUDA managed", "oneAPI",
                              "WebGPU", "Hexagon"};
  uint32_t number = 0;  // As the enumeration, a newer number would be out of range.
  std::memcpy(&number, &device.device_type, sizeof number);
  if (number == kDLCPU) return;
  const std::string_view name = number < kNames.size() ? kNames[number] : "";
  fail("fromDLPack", "the tensor is on device type {} ({}); copy it to the CPU first", number,
       name.empty() ? "unknown" : name);
}

struct ExportedTensor {
  DLManagedTensor managed{};
  NodePtr node;  ///< A small buffer is inside it.
  std::shared_ptr<const HostBuffer> buffer;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

}  // namespace

DLManagedTensor* toDLPack(const Tensor& x) {
  auto exported = std::make_unique<ExportedTensor>();
  auto& [managed, node, buffer, shape, strides] = *exported;
  node = TensorAccess::node("toDLPack", x);
  const auto type = dlpackTypeOf(x.dtype());
  if (!type) fail("toDLPack", "DLPack has no type for strings");
  compute(node);
  buffer = node->isBorrowed() ? node->onHost() : node->inMainMemory();
  const Shape steps = stridesOf(x.shape());
  shape.assign(x.shape().begin(), x.shape().end());
  strides.assign(steps.begin(), steps.end());
  managed.dl_tensor = {const_cast<void*>(buffer->bytes()),
                       {kDLCPU, 0},
                       x.rank(),
                       *type,
                       shape.data(),
                       strides.data(),
                       0};
  managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<ExportedTensor*>(self->manager_ctx);
  };
  managed.manager_ctx = exported.get();
  return &exported.release()->managed;
}

Tensor fromDLPack(DLManagedTensor* managed) {
  if (managed == nullptr) fail("fromDLPack", "the pointer is null");
  const DLTensor& given = managed->dl_tensor;
  expectMainMemory(given.device);
  if (given.ndim < 0 || given.ndim > kMaxRank) {
    fail("fromDLPack", "rank {} is not from 0 to {}", given.ndim, kMaxRank);
  }
  const auto rank = static_cast<size_t>(given.ndim);
  if (rank > 0 && given.shape == nullptr) fail("fromDLPack", "the shape is null");
  const StridedLayout layout("fromDLPack",
                             {dtypeOfDLPack(given.dtype), std::span(given.shape, rank)},
                             {given.strides, given.strides != nullptr ? rank : 0});
  const auto* first = static_cast<const std::byte*>(given.data);
  if (first == nullptr && layout.extent() > 0) fail("fromDLPack", "the data are null");
  if (first != nullptr) first += given.byte_offset;

  // It is empty until nothing more can throw.
  using Deleter = void (*)(DLManagedTensor*);
  const auto owner = std::make_shared<std::unique_ptr<DLManagedTensor, Deleter>>(
      nullptr, [](DLManagedTensor* self) {
        if (self->deleter != nullptr) self->deleter(self);
      });
  Tensor taken = layout.tensorAt(first, owner);
  owner->reset(managed);
  return taken;
}

}  // namespace weft
