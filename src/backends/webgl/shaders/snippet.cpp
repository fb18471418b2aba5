#include "backends/webgl/shaders/snippet.h"

#include <fmt/format.h>
#include "base/fail.h"

namespace weft::webgl {
namespace {

/// The snippet with its comments blanked out, once it is sure to stay inside its braces.
std::string bodyOf(std::string_view snippet, std::string_view name) {
  const auto reject = [&](std::string_view cause) {
    fail(name, "the GLSL must be the body of a function, but {}", cause);
  };
  std::string body;
  int depth = 0;
  while (!snippet.empty()) {
    size_t length = 1;
    if (snippet.starts_with("//")) {
      length = std::min(snippet.find('\n'), snippet.size());
    } else if (snippet.starts_with("/*")) {
      if (snippet.find("*/", 2) == std::string_view::npos) reject("a comment is not closed");
      length = snippet.find("*/", 2) + 2;
    }
    // Line breaks stay, so that the driver's line numbers are the snippet's.
    for (const char c : snippet.substr(0, length)) body += length == 1 || c == '\n' ? c : ' ';
    snippet.remove_prefix(length);

    const char last = body.back();
    if (last == '#' || last == '\\' || last == '\0')
      reject("it has a '#', a '\\' or a null character");
    depth += last == '{' ? 1 : last == '}' ? -1 : 0;
    if (depth < 0) reject("it closes a brace that it didn't open");
  }
  if (depth > 0) reject("a brace is not closed");
  return body;
}

}  // namespace

std::string userFunctions(const UserFunction& user) {
  constexpr std::array kScalars{"bool", "int", "float"};
  constexpr std::array kVectors{"bvec4", "ivec4", "vec4"};
  const auto in = static_cast<size_t>(user.operands);
  const auto out = static_cast<size_t>(user.result);
  const std::string packed =
      user.packedGlsl.empty()
          ? fmt::format(
                "return {}(each(a.x, b.x), each(a.y, b.y), each(a.z, b.z), each(a.w, b.w));",
                kVectors[out])
          : bodyOf(user.packedGlsl, user.name);
  return fmt::format(
      "{0} each({1} a, {1} b) {{\n#line 1\n{2}\n}}\n"
      "{3} together({4} a, {4} b) {{\n#line 1\n{5}\n}}\n"
      "{6} user_{7}({4} a, {4} b) {{ return {6}(together(a, b)); }}\n",
      kScalars[out], kScalars[in], bodyOf(user.glsl, user.name), kVectors[out], kVectors[in],
      packed, user.result == DType::float32 ? "vec4" : "ivec4",
      user.operands == DType::float32 ? 'f' : 'i');
}

}  // namespace weft::webgl
