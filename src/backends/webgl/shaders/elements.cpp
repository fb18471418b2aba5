#include "backends/webgl/shaders/elements.h"

#include <fmt/format.h>
#include <algorithm>

namespace weft::webgl {

BufferPtr computeElements(DType dtype, int64_t size, bool isAligned,
                          const std::function<void(Shader&)>& write, std::string_view functions) {
  if (size == 0) return std::make_shared<HostBuffer>(dtype, 0);
  Shader shader;
  shader.line("ivec4 readAt(isampler2D t, int shift, int i) {{ return {}; }}\n{}",
              isAligned ? "fetch(t, shift, i >> 2)" : "ivec4(pick(t, shift, i))", functions);
  shader.line("ivec4 element(int index) {{\nindex = min(index, {});",
              shader.integer(size - (isAligned ? 4 : 1)));
  write(shader);
  shader.line("}}\nvoid compute(int texel, ivec2 here) {{");
  if (isAligned) {
    shader.line("result0 = element(4 * texel);\n}}");
  } else {
    shader.line(
        "ivec4 four = ivec4(0);\n"
        "for (int i = 0; i < 4; ++i) four = ivec4(four.yzw, element(4 * texel + i).x);\n"
        "result0 = four;\n}}");
  }
  return Device::instance().launch(shader, size, dtype);
}

void takeAxis(Shader& shader, std::string_view name, int64_t length) {
  shader.line("int {} = takeDigit(index, {});", name, shader.divisor(length));
}

std::string additionOf(DType dtype, std::string_view term) {
  return dtype == DType::float32 ? fmt::format("addCarefully(total, lost, {});", term)
                                 : fmt::format("total = add_i(total, {});", term);
}

bool isEmptyResult(int64_t size) {
  if (size > 0) Device::instance().pool().layoutOf(size);
  return size == 0;
}

BufferPtr zeroBuffer(DType dtype, int64_t size) {
  return computeElements(dtype, size, false,
                         [](Shader& shader) { shader.line("return ivec4(0);"); });
}

BufferPtr textureOf(const Array& input) {
  return input.buffer->size() > 0 ? input.buffer : uploadTable(std::array<int32_t, 4>{});
}

BufferPtr uploadTable(std::span<const int32_t> numbers) {
  auto buffer = std::make_shared<HostBuffer>(DType::int32, std::ssize(numbers));
  std::ranges::copy(numbers, buffer->data<int32_t>());
  return Device::instance().upload(buffer);
}

bool isAtHand(const Array& input) {
  return input.buffer->size() == 0 || static_cast<const Texture&>(*input.buffer).storage()->copy();
}

std::shared_ptr<const HostBuffer> valuesOf(const Array& input) {
  if (input.buffer->size() == 0) return std::make_shared<HostBuffer>(input.dtype(), 0);
  return static_cast<const Texture&>(*input.buffer).values();
}

}  // namespace weft::webgl
