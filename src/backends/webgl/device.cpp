#include "backends/webgl/device.h"

#include <fmt/format.h>
#include <algorithm>
#include <cstdlib>

#include "backends/webgl/launcher.h"
#include "base/fail.h"

namespace weft::webgl {
namespace {

constexpr size_t kMaxPrograms = 1024;
constexpr GLenum kComputeShader = 0x91B9;  // The headers of ES 3.0 lack it.

std::string_view chosenLauncher() {
  const char* setting = std::getenv("WEFT_WEBGL_LAUNCHER");
  const std::string_view launcher = setting == nullptr ? "" : setting;
  if (!launcher.empty() && launcher != "fragment" && launcher != "compute") {
    fail("WEFT_WEBGL_LAUNCHER", "'{}' is neither fragment nor compute", launcher);
  }
  return launcher;
}

GLuint attachShader(GLuint program, GLenum kind, const std::string& source) {
  const GLuint shader = glCreateShader(kind);
  const char* text = source.c_str();
  glShaderSource(shader, 1, &text, nullptr);
  glCompileShader(shader);
  glAttachShader(program, shader);
  return shader;
}

std::string logOf(GLuint shader, GLuint program) {
  std::array<char, 4096> log{};
  GLint isCompiled = GL_FALSE;
  glGetShaderiv(shader, GL_COMPILE_STATUS, &isCompiled);
  if (isCompiled == GL_TRUE) {
    glGetProgramInfoLog(program, log.size(), nullptr, log.data());
  } else {
    glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  }
  return log.data();
}

std::vector<GLuint> namesOf(std::span<const StoragePtr> textures) {
  std::vector<GLuint> names(textures.size());
  std::ranges::transform(textures, names.begin(), &Storage::name);
  return names;
}

}  // namespace

Device& Device::instance() {
  static auto* const device = new Device;  // Never destroyed, since tensors may outlive main.
  return *device;
}

Device::Device() {
  const std::string_view launcher = chosenLauncher();
  context_ = Context::create();
  context_->run([&] {
    if (launcher == "compute" && !context_->hasCompute()) {
      fail("WEFT_WEBGL_LAUNCHER", "{} has no compute shaders with groups of {}",
           context_->renderer(), Context::kGroupSize);
    }
    usesCompute_ = context_->hasCompute() && launcher != "fragment";
    description_ =
        fmt::format("{}, {} shaders", context_->renderer(), usesCompute_ ? "compute" : "fragment");
    for (const char* driver : {"llvmpipe", "softpipe", "SwiftShader", "Basic Render Driver"}) {
      isSoftware_ = isSoftware_ || description_.find(driver) != std::string::npos;
    }
    pool_ = std::make_unique<TexturePool>(*context_);
    pool_->check();
    context_->whenIdle([this] { pool_->clear(); });
  });
}

BufferPtr Device::upload(const std::shared_ptr<const HostBuffer>& buffer) {
  if (buffer->size() == 0) return buffer;
  auto texture = std::make_shared<Texture>(*pool_, buffer->dtype(), buffer->size(), buffer);
  context_->post(
      [storage = texture->storage()] {
        try {
          storage->name();
        } catch (...) {
          return;  // Each launch that reads it tries again, and fails in its turn.
        }
      },
      static_cast<int64_t>(buffer->byteSize()));
  return texture;
}

Buffers Device::launch(const Shader& shader, int64_t size, std::span<const DType> dtypes) {
  Buffers results;
  std::vector<StoragePtr> targets;
  for (const DType dtype : dtypes) {
    auto texture = std::make_shared<Texture>(*pool_, dtype, size);
    targets.push_back(texture->storage());
    results.push_back(std::move(texture));
  }
  // A user's code may not compile, and that is an error of the call.
  if (!shader.preface().empty()) context_->run([&] { programFor(shader, dtypes.size()); });
  context_->post(
      [this, shader, targets = std::move(targets), caller = callerNumber()] {
        try {
          execute(shader, targets);
        } catch (...) {
          for (const StoragePtr& target : targets) target->setFailure(std::current_exception());
          pool_->noteFailure(caller, std::current_exception());
        }
      },
      0);
  return results;
}

void Device::execute(const Shader& shader, std::span<const StoragePtr> targets) {
  const std::vector<GLuint> sources = namesOf(shader.textures());
  const std::vector<GLuint> results = namesOf(targets);
  const Layout& layout = targets[0]->layout();
  const std::vector<int32_t> uniforms = shader.uniforms(layout);
  const Compiled& compiled = programFor(shader, targets.size());
  if (pool_->takeWasRead()) ++stalls_;
  glUseProgram(compiled.program);
  glUniform4iv(compiled.uniforms, static_cast<GLsizei>(uniforms.size() / 4), uniforms.data());
  pool_->bind(sources);
  if (usesCompute_) {
    const auto [across, down] = groupsFor(shader, layout);
    context_->dispatch(results, across, down);
  } else {
    pool_->attach(results);
    glViewport(0, 0, layout.width(), layout.rows);
    glDrawArrays(GL_TRIANGLES, 0, 3);
  }
  if (kIsCheckingCheap) pool_->check();
}

void Device::finish() {
  context_->run([&, caller = callerNumber()] {
    if (const auto failure = pool_->takeFailure(caller)) std::rethrow_exception(failure);
#ifdef __EMSCRIPTEN__
    // A browser's glFinish doesn't wait, but reading a pixel that was drawn last has to.
    const Texture marker(*pool_, DType::int32, 1);
    const GLuint name = marker.name();
    std::array<GLint, 4> texel{};
    pool_->attach({&name, 1});
    glClearBufferiv(GL_COLOR, 0, texel.data());
    glReadPixels(0, 0, 1, 1, GL_RGBA_INTEGER, GL_INT, texel.data());
#else
    glFinish();
#endif
    pool_->check();
    requireAlive(*context_);
  });
}

const Device::Compiled& Device::programFor(const Shader& shader, size_t outputs) {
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

Device::Compiled Device::compile(const Shader& shader, size_t outputs) {
  requireAlive(*context_);
  const GLuint program = glCreateProgram();
  const GLuint vertices =
      usesCompute_ ? 0 : attachShader(program, GL_VERTEX_SHADER, vertexSource(shader));
  const GLuint code =
      usesCompute_ ? attachShader(program, kComputeShader, computeSource(shader, outputs))
                   : attachShader(program, GL_FRAGMENT_SHADER, fragmentSource(shader, outputs));
  glLinkProgram(program);
  GLint linked = GL_FALSE;
  glGetProgramiv(program, GL_LINK_STATUS, &linked);
  const std::string log = linked == GL_TRUE ? "" : logOf(code, program);
  glDeleteShader(code);
  glDeleteShader(vertices);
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
