// What the kernels that only move elements share.
#pragma once

#include "webgl/device.h"

namespace weft::webgl {

/// Launches a shader that takes each element of its result from somewhere else.
///
/// `locate(shader)` writes statements that, for the element at `int index`, set `ivec4 found` to
/// the texel that holds it and `int from` to its index there. `isAligned` says that whole texels
/// move.
template <class Locate>
BufferPtr moveElements(DType dtype, int64_t size, bool isAligned, const Locate& locate) {
  if (size == 0) return std::make_shared<HostBuffer>(dtype, 0);
  Shader shader;
  shader.line("ivec4 locate(int index) {{\nivec4 found;\nint from = 0;\nindex = min(index, {});",
              shader.integer(size - 1));
  locate(shader);
  shader.line("return {};\n}}", isAligned ? "found" : "ivec4(lane(found, from))");
  shader.line("void compute(int texel, ivec2 here) {{\nint i = 4 * texel;\nresult0 = {};\n}}",
              isAligned ? "locate(i)"
                        : "ivec4(locate(i).x, locate(i + 1).x, locate(i + 2).x, locate(i + 3).x)");
  return Device::instance().launch(shader, size, dtype);
}

/// Writes `int name`, the remainder of `index` by `length`, and leaves the quotient in `index`.
inline void takeAxis(Shader& shader, std::string_view name, int64_t length) {
  const std::string divisor = shader.divisor(length);
  shader.line("int {0} = index;\nindex = quotient(index, {1});\n{0} -= index * {2};", name, divisor,
              shader.integer(length));
}

}  // namespace weft::webgl
