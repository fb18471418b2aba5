// JavaScript values from C++. This uses Node-API's C interface, in which a call that fails because
// a worker is being terminated merely returns a status.
#pragma once

#include <node_api.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::addon {

/// A thread's JavaScript engine, for the length of one call. A failure throws an `Error`.
class Js {
 public:
  explicit Js(napi_env env) : env_(env) {}

  /// Calls a Node-API function, whose last parameter is for its result.
  template <class Result, class Function, class... Args>
  Result get(Function function, Args... args) const {
    Result result{};
    check(function(env_, args..., &result));
    return result;
  }

  /// Calls a Node-API function that has no result.
  template <class Function, class... Args>
  void call(Function function, Args... args) const {
    check(function(env_, args...));
  }

  int32_t integer(napi_value value) const { return get<int32_t>(napi_get_value_int32, value); }
  std::string text(napi_value value) const;
  std::vector<std::string> texts(napi_value list) const;

  /// The memory of an ArrayBuffer or a typed array. A detached one has none.
  std::span<std::byte> bytes(napi_value array) const;

  /// The same, as elements of the array's own type.
  template <class T>
  std::span<T> elements(napi_value array) const {
    const auto memory = bytes(array);
    return {reinterpret_cast<T*>(memory.data()), memory.size() / sizeof(T)};
  }

  napi_value from(double number) const { return get<napi_value>(napi_create_double, number); }
  napi_value from(std::string_view text) const {
    return get<napi_value>(napi_create_string_utf8, text.data(), text.size());
  }

  /// A new Uint8Array with a copy of these bytes.
  napi_value byteArray(std::string_view bytes) const;

  /// A new array of zeros, made by JavaScript's class of this name. That throws when memory runs
  /// out, where `napi_create_arraybuffer` ends the process.
  napi_value typedArray(const char* className, size_t length) const;

  /// An array of `convert(item)` for each item.
  template <class Items, class Convert>
  napi_value array(const Items& items, const Convert& convert) const {
    const auto result = get<napi_value>(napi_create_array_with_length, items.size());
    uint32_t index = 0;
    for (const auto& item : items) call(napi_set_element, result, index++, convert(item));
    return result;
  }

  napi_value numbers(std::span<const int64_t> list) const {
    return array(list, [&](int64_t number) { return from(static_cast<double>(number)); });
  }

  napi_value object(std::initializer_list<std::pair<const char*, napi_value>> fields) const;

 private:
  void check(napi_status status) const {
    if (status != napi_ok) failWithLastError();
  }
  [[noreturn]] void failWithLastError() const;

  napi_env env_;
};

}  // namespace weft::addon
