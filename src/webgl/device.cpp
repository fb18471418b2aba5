#include "webgl/device.h"

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"
#include "base/shape.h"
#include "webgl/library.h"

namespace weft::webgl {
namespace {

constexpr size_t kMaxPrograms = 1024;
constexpr GLenum kComputeShader = 0x91B9;  // The headers of ES 3.0 lack it.
constexpr int kGroupWidth = 32;
constexpr int kGroupHeight = 8;

// One triangle that covers the viewport.
constexpr const char* kVertexSource = R"(#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }
)";

std::string_view chosenLauncher() {
  const char* setting = std::getenv("WEFT_WEBGL_LAUNCHER");
  const std::string_view launcher = setting == nullptr ? "" : setting;
  if (!launcher.empty() && launcher != "fragment" && launcher != "compute") {
    fail("WEFT_WEBGL_LAUNCHER", "'{}' is neither fragment nor compute", launcher);
  }
  return launcher;
}

GLuint shaderOf(GLenum kind, const char* source) {
  const GLuint shader = glCreateShader(kind);
  glShaderSource(shader, 1, &source, nullptr);
  glCompileShader(shader);
  return shader;
}

std::string logOf(GLuint shader, GLuint program) {
  std::array<char, 4096> log{};
  glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  if (log[0] == '\0') glGetProgramInfoLog(program, log.size(), nullptr, log.data());
  return log.data();
}

}  // namespace

Device& Device::instance() {
  // Never destroyed, since tensors may outlive main. But a driver must not be at work while exit
  // tears its libraries down.
  static Device* const device = [] {
    auto* started = new Device;
    std::atexit([] {
      try {
        instance().finish();
      } catch (const Error&) {
        return;
      }
    });
    return started;
  }();
  return *device;
}

Device::Device() {
  const std::string_view launcher = chosenLauncher();
  context_ = Context::create();
  context_->run([&] {
    if (launcher == "compute" && !context_->hasCompute()) {
      fail("WEFT_WEBGL_LAUNCHER", "{} has no compute shaders", context_->renderer());
    }
    usesCompute_ = context_->hasCompute() && launcher != "fragment";
    description_ =
        fmt::format("{}, {} shaders", context_->renderer(), usesCompute_ ? "compute" : "fragment");
    pool_ = std::make_unique<TexturePool>(*context_);
    vertexShader_ = shaderOf(GL_VERTEX_SHADER, kVertexSource);
    pool_->check();
  });
}

BufferPtr Device::upload(const std::shared_ptr<const HostBuffer>& buffer) {
  if (buffer->size() == 0) return buffer;
  BufferPtr texture;
  context_->run([&] {
    requireAlive(*context_);
    texture = std::make_shared<Texture>(*pool_, buffer);
  });
  return texture;
}

Buffers Device::launch(Shader shader, int64_t size, std::span<const DType> dtypes) {
  Buffers results;
  context_->run([&] {
    requireAlive(*context_);
    const Layout layout = pool_->layoutOf(size);
    std::vector<int32_t>& uniforms = shader.uniforms();
    uniforms[1] = layout.shift | layout.rows << 8;
    uniforms.resize(roundUp(std::ssize(uniforms), 4));
    const Compiled& compiled = programFor(shader, dtypes.size());

    std::vector<GLuint> targets;
    for (const DType dtype : dtypes) {
      auto texture = std::make_shared<Texture>(*pool_, dtype, size);
      targets.push_back(texture->name());
      results.push_back(std::move(texture));
    }
    glUseProgram(compiled.program);
    glUniform4iv(compiled.uniforms, static_cast<GLsizei>(uniforms.size() / 4), uniforms.data());
    for (size_t unit = 0; unit < shader.textures().size(); ++unit) {
      glActiveTexture(GL_TEXTURE0 + unit);
      glBindTexture(GL_TEXTURE_2D, shader.textures()[unit]);
    }
    if (usesCompute_) {
      context_->dispatch(targets, ceilDiv(layout.width(), kGroupWidth),
                         ceilDiv(layout.rows, kGroupHeight));
    } else {
      pool_->attach(targets);
      glViewport(0, 0, layout.width(), layout.rows);
      glDrawArrays(GL_TRIANGLES, 0, 3);
    }
  });
  return results;
}

void Device::finish() {
  context_->run([&] {
    glFinish();
#ifdef __EMSCRIPTEN__
    // A browser's glFinish doesn't wait, but reading a pixel that was drawn last has to.
    const Texture marker(*pool_, DType::int32, 1);
    const GLuint name = marker.name();
    std::array<GLint, 4> texel{};
    pool_->attach({&name, 1});
    glClearBufferiv(GL_COLOR, 0, texel.data());
    glReadPixels(0, 0, 1, 1, GL_RGBA_INTEGER, GL_INT, texel.data());
#endif
    pool_->check();
  });
}

const Device::Compiled& Device::programFor(Shader& shader, size_t outputs) {
  const std::string key = shader.preface() + shader.text();
  auto found = programs_.find(key);
  if (found == programs_.end()) {
    if (programs_.size() == kMaxPrograms) {
      const auto oldest = std::ranges::min_element(
          programs_, {}, [](const auto& entry) { return entry.second.lastUse; });
      glDeleteProgram(oldest->second.program);
      programs_.erase(oldest);
    }
    found = programs_.emplace(key, compile(shader, outputs)).first;
  }
  found->second.lastUse = ++launches_;
  return found->second;
}

/// The same body under either launcher's head and main.
std::string Device::sourceOf(Shader& shader, size_t outputs) const {
  std::string source = fmt::format(
      "#version {} es\n"
      "precision highp float;\nprecision highp int;\nprecision highp isampler2D;\n"
      "{}uniform ivec4 u[{}];\n#define ZERO u[0].x\n",
      usesCompute_ ? 310 : 300, shader.preface(), shader.uniforms().size() / 4);
  for (size_t i = 0; i < shader.textures().size(); ++i)
    source += fmt::format("uniform isampler2D t{};\n", i);
  std::string stores;
  for (size_t i = 0; i < outputs; ++i) {
    if (usesCompute_) {
      source += fmt::format(
          "layout(rgba32i, binding = {0}) writeonly uniform highp iimage2D image{0};\nivec4 "
          "result{0};\n",
          i);
      stores += fmt::format("imageStore(image{0}, here, result{0});\n", i);
    } else {
      source += fmt::format("layout(location = {0}) out ivec4 result{0};\n", i);
    }
  }
  source += functionsFor(shader.text()) + shader.text();
  if (usesCompute_) {
    source += fmt::format("layout(local_size_x = {}, local_size_y = {}) in;\n", kGroupWidth,
                          kGroupHeight);
  }
  return source + fmt::format(
                      "void main() {{\nint shift = u[0].y & 255;\n{}\ncompute((here.y << shift) + "
                      "here.x, here);\n{}}}\n",
                      usesCompute_ ? "ivec2 here = ivec2(gl_GlobalInvocationID.xy);\n"
                                     "if (here.x >> shift != 0 || here.y >= u[0].y >> 8) return;"
                                   : "ivec2 here = ivec2(gl_FragCoord.xy);",
                      stores);
}

Device::Compiled Device::compile(Shader& shader, size_t outputs) {
  const GLuint code = shaderOf(usesCompute_ ? kComputeShader : GL_FRAGMENT_SHADER,
                               sourceOf(shader, outputs).c_str());
  const GLuint program = glCreateProgram();
  glAttachShader(program, code);
  if (!usesCompute_) glAttachShader(program, vertexShader_);
  glLinkProgram(program);
  GLint linked = GL_FALSE;
  glGetProgramiv(program, GL_LINK_STATUS, &linked);
  const std::string log = linked == GL_TRUE ? "" : logOf(code, program);
  glDeleteShader(code);
  if (linked != GL_TRUE) {
    glDeleteProgram(program);
    requireAlive(*context_);
    fail(shader.owner(), "the GLSL doesn't compile:\n{}", log);
  }

  glUseProgram(program);
  for (int unit = 0; unit < std::ssize(shader.textures()); ++unit) {
    glUniform1i(glGetUniformLocation(program, fmt::format("t{}", unit).c_str()), unit);
  }
  ++compiled_;
  return {program, glGetUniformLocation(program, "u"), 0};
}

}  // namespace weft::webgl
