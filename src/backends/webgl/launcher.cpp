// The body reads its numbers from `u0`, `u1` and so on, and not from the uniform array: llvmpipe
// loads a uniform lane by lane unless it is sure that every lane is running, which took longer than
// the arithmetic. So a compute shader copies them first, and a fragment shader gets them as inputs.
#include "backends/webgl/launcher.h"

#include <fmt/format.h>
#include <algorithm>

#include "backends/webgl/shaders/library.h"
#include "base/shape.h"

namespace weft::webgl {
namespace {

// OpenGL ES 3 promises 15, and some drivers take a few for themselves.
constexpr size_t kMaxVaryings = 12;

constexpr int kGroupWidth = 32;
constexpr int kGroupHeight = Context::kGroupSize / kGroupWidth;
// Invocations that scatter are few and long, and small groups spread them over more of the device.
constexpr int kScatteringGroup = 64;
constexpr int kMaxGroupsAcross = 65535;
static_assert(Shader::kGroupSide * Shader::kGroupSide <= Context::kGroupSize);

/// The format once for each number in [first, end), which is its {0}.
std::string each(size_t first, size_t end, std::string_view format) {
  std::string text;
  for (size_t i = first; i < end; ++i) text += fmt::format(fmt::runtime(format), i);
  return text;
}

std::string head(int version, std::string_view preface, const Shader& shader) {
  return fmt::format(
      "#version {} es\nprecision highp float;\nprecision highp int;\nprecision highp isampler2D;\n"
      "{}uniform ivec4 u[{}];\n#define ZERO u0.x\n",
      version, preface, shader.vectors());
}

std::string body(const Shader& shader) {
  return each(0, shader.textures().size(), "uniform isampler2D t{0};\n") +
         functionsFor(shader.text()) + shader.text();
}

size_t varyings(const Shader& shader) { return std::min(shader.vectors(), kMaxVaryings); }

}  // namespace

std::string computeSource(const Shader& shader, size_t outputs) {
  const std::string start =
      head(310, shader.preface(), shader) + each(0, shader.vectors(), "ivec4 u{0};\n") +
      each(0, outputs,
           "layout(rgba32i, binding = {0}) writeonly uniform highp iimage2D image{0};\n"
           "ivec4 result{0};\n");
  const auto mainFor = [&](int width, int height) {
    return fmt::format("layout(local_size_x = {}, local_size_y = {}) in;\nvoid main() {{\n{}",
                       width, height, each(0, shader.vectors(), "u{0} = u[{0}];\n"));
  };
  if (shader.scatters() > 0) {
    const std::string functions =
        start +
        "void store(int texel, ivec4 value) {\n"
        "imageStore(image0, ivec2(texel & ((1 << u0.y) - 1), texel >> u0.y), value);\n}\n" +
        body(shader);
    const std::string group =
        "uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;\n";
    // Every invocation must reach a barrier. A spare group repeats the last, with the same results.
    if (shader.isInGroups()) {
      return functions + mainFor(Shader::kGroupSide, Shader::kGroupSide) + group +
             "compute(min(int(group), u0.z - 1), ivec2(gl_LocalInvocationID.xy));\n}\n";
    }
    return functions + mainFor(kScatteringGroup, 1) + group +
           "int own = int(group * gl_WorkGroupSize.x + gl_LocalInvocationID.x);\n"
           "if (own < u0.z) compute(own, ivec2(0));\n}\n";
  }
  return start + body(shader) + mainFor(kGroupWidth, kGroupHeight) +
         "ivec2 here = ivec2(gl_GlobalInvocationID.xy);\n"
         "if (here.x >= 1 << u0.y || here.y >= u0.z) return;\n"
         "compute((here.y << u0.y) + here.x, here);\n" +
         each(0, outputs, "imageStore(image{0}, here, result{0});\n") + "}\n";
}

std::array<int, 2> groupsFor(const Shader& shader, const Layout& results) {
  const auto groups = [](int64_t count, int64_t size) {
    return static_cast<int>(ceilDiv(count, size));
  };
  if (shader.scatters() == 0) {
    return {groups(results.width(), kGroupWidth), groups(results.rows, kGroupHeight)};
  }
  const int all = groups(shader.scatters(), shader.isInGroups() ? 1 : kScatteringGroup);
  const int down = groups(all, kMaxGroupsAcross);
  return {groups(all, down), down};
}

std::string vertexSource(const Shader& shader) {
  return head(300, "", shader) + each(0, varyings(shader), "flat out ivec4 u{0};\n") +
         "void main() {\n" + each(0, varyings(shader), "u{0} = u[{0}];\n") +
         "gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);\n}\n";
}

std::string fragmentSource(const Shader& shader, size_t outputs) {
  return head(300, shader.preface(), shader) + each(0, varyings(shader), "flat in ivec4 u{0};\n") +
         each(varyings(shader), shader.vectors(), "#define u{0} u[{0}]\n") +
         each(0, outputs, "layout(location = {0}) out ivec4 result{0};\n") + body(shader) +
         "void main() {\nivec2 here = ivec2(gl_FragCoord.xy);\ncompute((here.y << u0.y) + here.x, "
         "here);\n}\n";
}

}  // namespace weft::webgl
