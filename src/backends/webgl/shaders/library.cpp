#include "backends/webgl/shaders/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <span>
#include <vector>

#include "ir/elementwise/polynomials.h"

namespace weft::webgl {
namespace {

struct Function {
  std::string name;  ///< With its opening bracket.
  std::string source;
};

Function horner(std::string_view name, std::span<const float> coefficients) {
  std::string sum = fmt::format("{:.9e}", double{coefficients.back()});
  for (size_t i = coefficients.size() - 1; i-- > 0;) {
    sum = fmt::format("({} * x + {:.9e})", sum, double{coefficients[i]});
  }
  return {fmt::format("{}(", name), fmt::format("vec4 {}(vec4 x) {{ return {}; }}\n", name, sum)};
}

/// x - n * (the sum of the parts), one exact step at a time.
Function subtracting(std::string_view name, std::span<const float> parts) {
  std::string rest = "x";
  for (const double part : parts) rest = fmt::format("keep({} - n * {:.9e})", rest, part);
  return {fmt::format("{}(", name),
          fmt::format("vec4 {}(vec4 x, vec4 n) {{ return {}; }}\n", name, rest)};
}

/// Callers come before the functions that they call.
std::vector<Function> parseLibrary() {
  std::vector<Function> functions;
  for (std::string_view rest = kLibrarySource; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    if (line.starts_with("#polynomials")) {
      using namespace polynomial;
      functions.insert(
          functions.end(),
          {horner("expm1Series", kExpm1), horner("log1pSeries", kLog1p), horner("sinSeries", kSin),
           horner("cosSeries", kCos), horner("atanSeries", kAtan), horner("erfNear", kErfNear),
           horner("erfFar", kErfFar), horner("normalTail", kNormalTail),
           subtracting("minusLn2s", kLn2), subtracting("minusHalfPis", kHalfPi)});
    } else if (std::isalpha(line[0]) != 0) {
      const size_t start = line.find(' ') + 1;
      functions.push_back(
          {std::string(line.substr(start, line.find('(') + 1 - start)), std::string(line)});
    } else if (line[0] == ' ' || line[0] == '}') {
      functions.back().source += line;
    }
  }
  std::ranges::reverse(functions);
  return functions;
}

bool calls(std::string_view code, std::string_view name) {
  for (size_t at = code.find(name); at != std::string_view::npos; at = code.find(name, at + 1)) {
    if (at == 0 || std::isalnum(static_cast<unsigned char>(code[at - 1])) == 0) return true;
  }
  return false;
}

}  // namespace

std::string functionsFor(std::string_view code) {
  static const auto* library = new std::vector(parseLibrary());
  std::string needed;
  for (const Function& function : *library) {
    if (calls(code, function.name) || calls(needed, function.name))
      needed.insert(0, function.source);
  }
  return needed;
}

}  // namespace weft::webgl
