#include "backends/webgl/textures.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <vector>

#include "backends/late_checks.h"
#include "base/fail.h"
#include "base/shape.h"

namespace weft::webgl {
namespace {

constexpr int64_t kMinCachedBytes = int64_t{32} << 20;
constexpr int64_t kMaxCachedBytes = int64_t{512} << 20;
constexpr size_t kMaxCachedTextures = 256;

// Kernels check indices and boxes in main memory. A copy of up to so many elements is kept, so that
// they needn't wait for the device each time.
constexpr int64_t kMaxKeptSize = int64_t{1} << 16;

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

/// One of GL's errors. It clears the rest, which would otherwise be blamed on later calls.
GLenum takeGlErrors() {
  constexpr int kMostErrors = 8;  // A lost context may give one for ever.
  const GLenum error = glGetError();
  for (int i = 1; error != GL_NO_ERROR && i < kMostErrors; ++i) glGetError();
  return error;
}

}  // namespace

void requireAlive(Context& context) {
  if (context.isLost())
    fail("webgl", "the GL context was lost, and with it the tensors on the device");
}

uint64_t callerNumber() {
  static std::atomic<uint64_t> callers = 0;
  thread_local const uint64_t number = ++callers;
  return number;
}

Storage::Storage(TexturePool& pool, const Layout& layout, std::shared_ptr<const HostBuffer> source)
    : pool_(pool), layout_(layout), source_(std::move(source)) {
  setCopy(source_);
}

Storage::~Storage() {
  if (name_ == 0) return;
  try {
    pool_.context().post(
        [&pool = pool_, name = name_, layout = layout_] { pool.release(name, layout); }, 0);
  } catch (const std::exception&) {
    return;  // The context is out of reach, as it is in a child of fork, and so is its memory.
  }
}

GLuint Storage::name() {
  if (failure_) std::rethrow_exception(failure_);
  if (name_ == 0) name_ = pool_.acquire(layout_);
  if (!source_) return name_;

  std::vector<int32_t> widened;
  if (source_->dtype() == DType::boolean) {
    widened.resize(roundUp(source_->size(), 4));
    std::copy_n(source_->data<bool>(), source_->size(), widened.begin());
  }
  // The last texel may reach into the buffer's padding.
  const auto* words =
      widened.empty() ? static_cast<const int32_t*>(source_->bytes()) : widened.data();
  pool_.bind({&name_, 1});
  forRectangles(source_->size(), layout_.width(),
                [&](int y, int width, int height, int64_t offset) {
                  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, y, width, height, GL_RGBA_INTEGER, GL_INT,
                                  words + offset);
                });
  if (kIsCheckingCheap) pool_.check();
  source_.reset();
  return name_;
}

HostBuffer Storage::read(DType dtype, int64_t size) {
  const GLuint texture = name();
  HostBuffer words(dtype == DType::boolean ? DType::int32 : dtype, size);
  auto* out = static_cast<int32_t*>(words.bytes());
  pool_.noteRead();
  pool_.attach({&texture, 1});
  forRectangles(size, layout_.width(), [&](int y, int width, int height, int64_t offset) {
    if (offset + int64_t{4} * width * height <= size) {
      return glReadPixels(0, y, width, height, GL_RGBA_INTEGER, GL_INT, out + offset);
    }
    std::vector<int32_t> row(size_t{4} * width);
    glReadPixels(0, y, width, 1, GL_RGBA_INTEGER, GL_INT, row.data());
    std::memcpy(out + offset, row.data(), (size - offset) * sizeof(int32_t));
  });
  pool_.check();
  requireAlive(pool_.context());
  if (dtype != DType::boolean) return words;
  HostBuffer flags(DType::boolean, size);
  std::copy_n(out, size, flags.data<bool>());
  return flags;
}

std::shared_ptr<const HostBuffer> Storage::copy() const {
  const std::lock_guard lock(mutex_);
  return copy_.lock();
}

void Storage::setCopy(const std::shared_ptr<const HostBuffer>& copy) {
  const std::lock_guard lock(mutex_);
  copy_ = copy;
  kept_ = copy && copy->size() <= kMaxKeptSize ? copy : nullptr;
}

Texture::Texture(TexturePool& pool, DType dtype, int64_t size,
                 std::shared_ptr<const HostBuffer> source)
    : Buffer(dtype, size),
      pool_(pool),
      storage_(std::make_shared<Storage>(pool, pool.layoutOf(size), std::move(source))) {
  pool_.count(layout().bytes());
}

Texture::~Texture() {
  storage_->setCopy(nullptr);  // Queued launches may keep the storage, but have no use for that.
  pool_.count(-layout().bytes());
}

HostBuffer Texture::download() const {
  if (const auto copy = storage_->copy()) return copy->download();
  LateChecks::runAll();
  std::optional<HostBuffer> values;
  pool_.context().run([&, caller = callerNumber()] {
    try {
      values.emplace(storage_->read(dtype(), size()));
    } catch (...) {
      pool_.takeFailure(caller);
      throw;
    }
  });
  return std::move(*values);
}

std::shared_ptr<const HostBuffer> Texture::values() const {
  auto copy = storage_->copy();
  if (copy) return copy;
  copy = std::make_shared<HostBuffer>(download());
  storage_->setCopy(copy);
  return copy;
}

void Texture::prefetch(std::function<void(BufferPtr)> done) const {
  pool_.context().post(
      [storage = storage_, dtype = dtype(), size = size(), done = std::move(done)] {
        std::shared_ptr<const HostBuffer> copy = storage->copy();
        try {
          if (!copy) copy = std::make_shared<HostBuffer>(storage->read(dtype, size));
          storage->setCopy(copy);
        } catch (...) {
          copy = nullptr;  // The download will meet it again, and has a caller to throw it to.
        }
        done(std::move(copy));
      },
      0);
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
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& idle) {
    return idle.layout.shift == layout.shift && idle.layout.height == layout.height;
  });
  budget_.noteTaken(layout.bytes());
  if (found != idle_.rend()) {
    const GLuint name = found->name;
    idle_.erase(std::next(found).base());
    bytesCached_ -= layout.bytes();
    return name;
  }
  budget_.noteMiss(layout.bytes());
  fitBudget();
  if (const GLuint name = create(layout)) return name;
  trim(0);
  if (const GLuint name = create(layout)) return name;
  budget_.noteFreed(layout.bytes());
  fail("webgl", "the device is out of memory: a texture of {} bytes could not be had",
       layout.bytes());
}

/// Returns 0 if there is no memory for it.
GLuint TexturePool::create(const Layout& layout) {
  requireAlive(context_);
  if (!kIsCheckingCheap) check();  // Or an earlier launch's error would pass for a lack of memory.
  GLuint name = 0;
  glGenTextures(1, &name);
  bind({&name, 1});
  // llvmpipe compiles a program anew for each mix of heights that are and aren't powers of two.
  const bool avoidsPower = std::has_single_bit<unsigned>(layout.height) && layout.height < maxSide_;
  const int height = avoidsPower ? std::max(layout.height + 1, 3) : layout.height;
  glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA32I, layout.width(), height);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
  if (takeGlErrors() == GL_NO_ERROR) return name;
  glDeleteTextures(1, &name);
  requireAlive(context_);
  return 0;
}

void TexturePool::release(GLuint name, const Layout& layout) noexcept {
  budget_.noteFreed(layout.bytes());
  try {
    idle_.push_back({name, layout});
    bytesCached_ += layout.bytes();
    fitBudget();
  } catch (const std::bad_alloc&) {
    glDeleteTextures(1, &name);
  }
}

void TexturePool::clear() {
  trim(0);
  budget_.reset();
  glFinish();
}

void TexturePool::fitBudget() {
  trim(std::clamp(static_cast<int64_t>(budget_.bytes()), kMinCachedBytes, kMaxCachedBytes));
}

void TexturePool::trim(int64_t bytes) {
  for (; bytesCached_ > bytes || idle_.size() > kMaxCachedTextures; idle_.pop_front()) {
    glDeleteTextures(1, &idle_.front().name);
    bytesCached_ -= idle_.front().layout.bytes();
  }
}

// The first unit comes last, and so stays the active one.
void TexturePool::bind(std::span<const GLuint> names) {
  for (size_t unit = std::max(names.size(), bound_); unit-- > 0;) {
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(GL_TEXTURE_2D, unit < names.size() ? names[unit] : 0);
  }
  bound_ = names.size();
}

// Detaching comes first, so that no texture is in two places even for a moment.
void TexturePool::attach(std::span<const GLuint> names) {
  for (size_t i = 1; i < attached_; ++i) {
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0 + i, GL_TEXTURE_2D, 0, 0);
  }
  std::array<GLenum, 4> targets{};
  for (size_t i = 0; i < names.size(); ++i) {
    targets.at(i) = GL_COLOR_ATTACHMENT0 + i;
    glFramebufferTexture2D(GL_FRAMEBUFFER, targets[i], GL_TEXTURE_2D, names[i], 0);
  }
  if (names.size() != attached_) glDrawBuffers(static_cast<GLsizei>(names.size()), targets.data());
  attached_ = names.size();
}

void TexturePool::check() {
  // Where launches go unchecked, any texture may be the spoilt one, so the error stays.
  if (kIsCheckingCheap || error_ == GL_NO_ERROR) error_ = takeGlErrors();
  if (error_ == GL_NO_ERROR) return;
  requireAlive(context_);
  if (error_ == GL_OUT_OF_MEMORY)
    fail("webgl", "the device ran out of memory while it was computing");
  fail("webgl", "the driver reports GL error {:#x}", error_);
}

void TexturePool::noteFailure(uint64_t caller, const std::exception_ptr& failure) {
  failures_.try_emplace(caller, failure);
}

std::exception_ptr TexturePool::takeFailure(uint64_t caller) {
  const auto entry = failures_.extract(caller);
  return entry ? entry.mapped() : nullptr;
}

}  // namespace weft::webgl
