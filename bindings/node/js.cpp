#include "js.h"

#include <algorithm>

#include "base/fail.h"

namespace weft::addon {
namespace {

size_t bytesPerElement(napi_typedarray_type type) {
  if (type == napi_uint8_array) return 1;
  if (type == napi_int32_array || type == napi_float32_array) return 4;
  if (type == napi_float64_array) return 8;
  fail("weft-node", "expected an array of uint8, int32, float32 or float64");
}

}  // namespace

std::string Js::text(napi_value value) const {
  std::string result(get<size_t>(napi_get_value_string_utf8, value, nullptr, 0), '\0');
  get<size_t>(napi_get_value_string_utf8, value, result.data(), result.size() + 1);
  return result;
}

std::vector<std::string> Js::texts(napi_value list) const {
  std::vector<std::string> result(get<uint32_t>(napi_get_array_length, list));
  for (uint32_t i = 0; i < result.size(); ++i) {
    result[i] = text(get<napi_value>(napi_get_element, list, i));
  }
  return result;
}

std::span<std::byte> Js::bytes(napi_value array) const {
  size_t length = 0;
  void* data = nullptr;
  if (napi_get_arraybuffer_info(env_, array, &data, &length) == napi_ok) {
    return {static_cast<std::byte*>(data), length};
  }
  napi_typedarray_type type{};
  call(napi_get_typedarray_info, array, &type, &length, &data, nullptr, nullptr);
  return {static_cast<std::byte*>(data), length * bytesPerElement(type)};
}

napi_value Js::byteArray(std::string_view bytes) const {
  const napi_value array = typedArray("Uint8Array", bytes.size());
  std::ranges::copy(bytes, elements<char>(array).begin());
  return array;
}

napi_value Js::typedArray(const char* className, size_t length) const {
  const auto global = get<napi_value>(napi_get_global);
  const auto constructor = get<napi_value>(napi_get_named_property, global, className);
  const napi_value count = from(static_cast<double>(length));
  return get<napi_value>(napi_new_instance, constructor, 1, &count);
}

napi_value Js::object(std::initializer_list<std::pair<const char*, napi_value>> fields) const {
  const auto result = get<napi_value>(napi_create_object);
  for (const auto& [name, value] : fields) call(napi_set_named_property, result, name, value);
  return result;
}

void Js::failWithLastError() const {
  const napi_extended_error_info* info = nullptr;
  napi_get_last_error_info(env_, &info);
  const bool isKnown = info != nullptr && info->error_message != nullptr;
  fail("weft-node", "{}", isKnown ? info->error_message : "a Node-API call failed");
}

}  // namespace weft::addon
