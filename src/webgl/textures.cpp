#include "webgl/textures.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "base/fail.h"
#include "base/shape.h"

namespace weft::webgl {
namespace {

constexpr int64_t kMaxCachedBytes = int64_t{512} << 20;
constexpr size_t kMaxCachedTextures = 256;

// Wide enough that few of a rasteriser's tiles lie on an edge, and no wider: a software driver is
// slower the further apart a tile's rows are.
constexpr int kNarrowShift = 9;

/// Calls `move(y, width, height, offset)` for the whole rows of `size` elements, and for the rest.
template <class Move>
void forRectangles(int64_t size, int width, const Move& move) {
  const auto texels = static_cast<int>(ceilDiv(size, 4));
  const auto wholeRows = static_cast<int>(size / 4 / width);
  if (wholeRows > 0) move(0, width, wholeRows, int64_t{0});
  if (texels > wholeRows * width)
    move(wholeRows, texels - wholeRows * width, 1, int64_t{4} * wholeRows * width);
}

}  // namespace

void requireAlive(Context& context) {
  if (context.isLost())
    fail("webgl", "the GL context was lost, and with it the tensors on the device");
}

Texture::Texture(TexturePool& pool, DType dtype, int64_t size)
    : Buffer(dtype, size),
      pool_(pool),
      layout_(pool.layoutOf(size)),
      name_(pool.acquire(layout_)) {}

Texture::Texture(TexturePool& pool, const std::shared_ptr<const HostBuffer>& source)
    : Texture(pool, source->dtype(), source->size()) {
  source_ = source;
  std::vector<int32_t> widened;
  if (dtype() == DType::boolean) {
    widened.resize(roundUp(size(), 4));
    std::copy_n(source->data<bool>(), size(), widened.begin());
  }
  // The last texel may reach into the buffer's padding.
  const auto* words =
      widened.empty() ? static_cast<const int32_t*>(source->bytes()) : widened.data();
  glBindTexture(GL_TEXTURE_2D, name_);
  forRectangles(size(), layout_.width(), [&](int y, int width, int height, int64_t offset) {
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, y, width, height, GL_RGBA_INTEGER, GL_INT, words + offset);
  });
}

Texture::~Texture() { pool_.release(name_, layout_); }

HostBuffer Texture::download() const {
  HostBuffer words(dtype() == DType::boolean ? DType::int32 : dtype(), size());
  auto* out = static_cast<int32_t*>(words.bytes());
  pool_.context().run([&] {
    pool_.attach({&name_, 1});
    forRectangles(size(), layout_.width(), [&](int y, int width, int height, int64_t offset) {
      if (offset + int64_t{4} * width * height <= size()) {
        return glReadPixels(0, y, width, height, GL_RGBA_INTEGER, GL_INT, out + offset);
      }
      std::vector<int32_t> row(size_t{4} * width);
      glReadPixels(0, y, width, 1, GL_RGBA_INTEGER, GL_INT, row.data());
      std::memcpy(out + offset, row.data(), (size() - offset) * sizeof(int32_t));
    });
    pool_.check();
  });
  if (dtype() != DType::boolean) return words;
  HostBuffer flags(DType::boolean, size());
  std::copy_n(out, size(), flags.data<bool>());
  return flags;
}

std::shared_ptr<const HostBuffer> Texture::values() const {
  auto source = source_.lock();
  return source ? source : std::make_shared<HostBuffer>(download());
}

TexturePool::TexturePool(Context& context) : context_(context) {
  std::array<GLint, 2> viewport{};
  glGetIntegerv(GL_MAX_TEXTURE_SIZE, &maxSide_);
  glGetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport.data());
  maxSide_ =
      static_cast<GLint>(std::bit_floor<unsigned>(std::min({maxSide_, viewport[0], viewport[1]})));
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
}

Layout TexturePool::layoutOf(int64_t size) const {
  const int64_t most = std::min(kMaxSize, int64_t{4} * maxSide_ * maxSide_);
  if (size > most)
    fail("webgl", "a tensor of {} elements is too large for the device, which takes {}", size,
         most);
  const int64_t texels = ceilDiv(size, 4);
  int shift = std::min(kNarrowShift, static_cast<int>(std::bit_width<uint64_t>(texels)) / 2);
  while (texels > int64_t{maxSide_} << shift) ++shift;
  const int64_t rows = ceilDiv(texels, int64_t{1} << shift);
  const int64_t step = std::max<int64_t>(std::bit_floor<uint64_t>(rows) / 4, 1);
  return {shift, static_cast<int>(rows), static_cast<int>(roundUp(rows, step))};
}

GLuint TexturePool::acquire(const Layout& layout) {
  GLuint name = 0;
  {
    const std::lock_guard lock(mutex_);
    const auto fits = [&](const Idle& idle) {
      return idle.layout.shift == layout.shift && idle.layout.height == layout.height;
    };
    if (const auto found = std::find_if(idle_.rbegin(), idle_.rend(), fits);
        found != idle_.rend()) {
      name = found->name;
      idle_.erase(std::next(found).base());
      bytesCached_ -= layout.bytes();
    }
  }
  if (name == 0) name = create(layout);
  if (name == 0) {
    trim(0);
    name = create(layout);
  }
  if (name == 0) {
    fail("webgl", "the device is out of memory: {} bytes more could not be had, with {} in use",
         layout.bytes(), bytesInUse());
  }
  bytesInUse_ += layout.bytes();
  return name;
}

/// Returns 0 if there is no memory for it.
GLuint TexturePool::create(const Layout& layout) {
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA32I, layout.width(), layout.height);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  if (glGetError() == GL_NO_ERROR) return name;
  glDeleteTextures(1, &name);
  requireAlive(context_);
  return 0;
}

void TexturePool::release(GLuint name, const Layout& layout) noexcept {
  try {
    bytesInUse_ -= layout.bytes();
    std::unique_lock lock(mutex_);
    idle_.push_back({name, layout});
    bytesCached_ += layout.bytes();
    if (bytesCached_ <= kMaxCachedBytes && idle_.size() <= kMaxCachedTextures) return;
    lock.unlock();
    context_.run([this] { trim(kMaxCachedBytes); });
  } catch (const std::exception&) {
    return;  // The context is out of reach, as it is in a child of fork, and so is its memory.
  }
}

void TexturePool::trim(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  for (; bytesCached_ > bytes || idle_.size() > kMaxCachedTextures; idle_.pop_front()) {
    glDeleteTextures(1, &idle_.front().name);
    bytesCached_ -= idle_.front().layout.bytes();
  }
}

void TexturePool::attach(std::span<const GLuint> names) {
  std::array<GLenum, 4> targets{};
  for (size_t i = 0; i < std::max(names.size(), attached_); ++i) {
    targets.at(i) = GL_COLOR_ATTACHMENT0 + i;
    glFramebufferTexture2D(GL_FRAMEBUFFER, targets[i], GL_TEXTURE_2D,
                           i < names.size() ? names[i] : 0, 0);
  }
  if (names.size() != attached_) glDrawBuffers(static_cast<GLsizei>(names.size()), targets.data());
  attached_ = names.size();
}

void TexturePool::check() {
  const GLenum error = glGetError();
  requireAlive(context_);
  if (error == GL_OUT_OF_MEMORY)
    fail("webgl", "the device ran out of memory while it was computing");
  if (error != GL_NO_ERROR) fail("webgl", "the driver reports GL error {:#x}", error);
}

}  // namespace weft::webgl
