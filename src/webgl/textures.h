// The backend's one kind of storage: RGBA32I textures, with four consecutive elements in a texel.
// A float is stored as its bits, and a bool as 0 or 1.
#pragma once

#include <weft/buffer.h>

#include <atomic>
#include <deque>
#include <mutex>

#include "webgl/context.h"

namespace weft::webgl {

/// Shaders index with 32-bit integers, and need room to run a little past the end.
inline constexpr int64_t kMaxSize = int64_t{1} << 30;

/// Where a buffer's texels lie. It follows from the size alone, so buffers of one size line up.
struct Layout {
  int shift;   ///< The width is 2 to this power.
  int rows;    ///< In use.
  int height;  ///< Allocated: `rows`, rounded up so that similar sizes share textures.

  int width() const { return 1 << shift; }
  int64_t bytes() const { return int64_t{16} * width() * height; }
};

class TexturePool;

class Texture final : public Buffer {
 public:
  /// Of unset contents. Call it inside a task of the context.
  Texture(TexturePool& pool, DType dtype, int64_t size);

  /// A copy of a buffer in main memory.
  Texture(TexturePool& pool, const std::shared_ptr<const HostBuffer>& source);
  ~Texture() override;

  HostBuffer download() const override;

  /// Its values in main memory, with no trip to the device if it came from there.
  std::shared_ptr<const HostBuffer> values() const;

  GLuint name() const { return name_; }
  const Layout& layout() const { return layout_; }

 private:
  TexturePool& pool_;
  Layout layout_;
  GLuint name_;
  std::weak_ptr<const HostBuffer> source_;
};

/// Makes textures, and keeps freed ones for reuse up to a cap.
class TexturePool {
 public:
  /// Call it inside a task of the context, like all but the two counters and `release`.
  explicit TexturePool(Context& context);

  Context& context() const { return context_; }

  /// Throws if the device can't hold so many elements in one texture.
  Layout layoutOf(int64_t size) const;

  GLuint acquire(const Layout& layout);
  void release(GLuint name, const Layout& layout) noexcept;

  /// Makes these textures the targets of drawing, and the first the source of reading.
  void attach(std::span<const GLuint> names);

  /// Throws if the context is lost, or a GL call has failed since the last check.
  void check();

  int64_t bytesInUse() const { return bytesInUse_; }
  int64_t bytesCached() const { return bytesCached_; }

 private:
  struct Idle {
    GLuint name;
    Layout layout;
  };

  GLuint create(const Layout& layout);
  void trim(int64_t bytes);

  Context& context_;
  GLint maxSide_ = 0;
  size_t attached_ = 0;
  std::mutex mutex_;
  std::deque<Idle> idle_;  ///< Oldest first.
  std::atomic<int64_t> bytesInUse_ = 0;
  std::atomic<int64_t> bytesCached_ = 0;
};

/// Throws if the context is lost.
void requireAlive(Context& context);

}  // namespace weft::webgl
