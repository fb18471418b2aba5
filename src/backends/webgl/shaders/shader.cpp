#include "backends/webgl/shaders/shader.h"

#include <fmt/format.h>
#include <bit>

namespace weft::webgl {

std::string Shader::integer(int64_t value) {
  const size_t index = uniforms_.size();
  uniforms_.push_back(static_cast<int32_t>(value));
  return fmt::format("u{}.{}", index / 4, "xyzw"[index % 4]);
}

std::string Shader::divisor(int64_t value) {
  const std::string whole = integer(value);
  return whole + ", " +
         integer(std::bit_cast<int32_t>(
             static_cast<float>((1 - 0x1p-21) / static_cast<double>(value))));
}

std::string Shader::sampler(const Buffer& buffer) {
  const auto& texture = static_cast<const Texture&>(buffer);
  textures_.push_back(texture.storage());
  return fmt::format("t{}, {}", textures_.size() - 1, integer(texture.layout().shift));
}

std::vector<int32_t> Shader::uniforms(const Layout& results) const {
  std::vector<int32_t> all = uniforms_;
  all[1] = results.shift;
  all[2] = scatters_ > 0 ? static_cast<int32_t>(scatters_) : results.rows;
  all.resize(4 * vectors());
  return all;
}

void Shader::setPreface(std::string code, std::string owner) {
  preface_ = std::move(code);
  owner_ = std::move(owner);
}

}  // namespace weft::webgl
