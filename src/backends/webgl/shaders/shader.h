#pragma once

#include <fmt/format.h>
#include <weft/buffer.h>

#include <string>
#include <vector>

#include "backends/webgl/textures.h"

namespace weft::webgl {

/// The most that one shader may read: OpenGL ES 3 promises no more.
inline constexpr int kMaxTextures = 16;

/// One launch, as it is put together: GLSL that depends only on its structure, and the numbers and
/// textures that go with it. A new size therefore needs no new program.
///
/// The GLSL must define `void compute(int texel, ivec2 here)`, which sets `result0`, `result1` and
/// so on to the four elements from `4 * texel` on. It may call the functions of library.glsl.
class Shader {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    text_ += '\n';
  }

  /// A uniform `int` that has this value.
  std::string integer(int64_t value);

  /// The two arguments after the first of `quotient` and `takeDigit`.
  std::string divisor(int64_t value);

  /// The first two arguments of `fetch` and `pick`, for a buffer that is a `Texture`.
  std::string sampler(const Buffer& buffer);

  /// A user's code. It stands before everything of ours, and so can refer to none of it.
  void setPreface(std::string code, std::string owner);

  /// For a compute shader only: it runs so many times, with `texel` counting them, and instead of
  /// setting a result calls `store(int texel, ivec4 value)` for any texels that it likes.
  void scatter(int64_t invocations) { scatters_ = invocations; }
  int64_t scatters() const { return scatters_; }

  /// The same, but it is so many work groups that run, with `texel` counting them and `here` the
  /// invocation's place in its group. They may use `shared` variables and `barrier`.
  void scatterInGroups(int64_t groups) {
    scatters_ = groups;
    isInGroups_ = true;
  }
  bool isInGroups() const { return isInGroups_; }
  static constexpr int kGroupSide = 16;

  const std::string& text() const { return text_; }
  const std::string& preface() const { return preface_; }
  const std::string& owner() const { return owner_; }

  /// The numbers, as whole `ivec4`s. They start with a zero, the results' shift, and their rows or
  /// the invocations that scatter.
  std::vector<int32_t> uniforms(const Layout& results) const;
  size_t vectors() const { return (uniforms_.size() + 3) / 4; }

  const std::vector<StoragePtr>& textures() const { return textures_; }

 private:
  std::string text_;
  std::string preface_;
  std::string owner_ = "webgl";  ///< What an error is about.
  int64_t scatters_ = 0;
  bool isInGroups_ = false;
  std::vector<int32_t> uniforms_{0, 0, 0};
  std::vector<StoragePtr> textures_;
};

}  // namespace weft::webgl
