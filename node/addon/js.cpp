#include "js.h"

#include <algorithm>

#include "base/fail.h"

namespace weft::addon {

std::string Js::text(napi_value value) const {
  std::string result(get<size_t>(napi_get_value_string_utf8, value, nullptr, 0), '\0');
  get<size_t>(napi_get_value_string_utf8, value, result.data(), result.size() + 1);
  return result;
}

std::span<std::byte> Js::bytes(napi_value array) const {
  napi_typedarray_type type = napi_uint8_array;
  size_t length = 0;
  void* data = nullptr;
  if (napi_get_arraybuffer_info(env_, array, &data, &length) != napi_ok)
    call(napi_get_typedarray_info, array, &type, &length, &data, nullptr, nullptr);
  if (type != napi_uint8_array && type != napi_int32_array && type != napi_float32_array) {
    fail("weft-node", "expected a Uint8Array, an Int32Array or a Float32Array");
  }
  return {static_cast<std::byte*>(data), length * (type == napi_uint8_array ? 1 : 4)};
}

napi_value Js::byteArray(std::string_view bytes) const {
  void* data = nullptr;
  const auto buffer = get<napi_value>(napi_create_arraybuffer, bytes.size(), &data);
  std::ranges::copy(bytes, static_cast<char*>(data));
  return get<napi_value>(napi_create_typedarray, napi_uint8_array, bytes.size(), buffer, 0);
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
