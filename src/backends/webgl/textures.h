// The backend's one kind of storage: RGBA32I textures, with four consecutive elements in a texel.
// A float is stored as its bits, and a bool as 0 or 1.
#pragma once

#include <weft/buffer.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "backends/webgl/context.h"
#include "base/memory/cache_budget.h"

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

/// A number for the calling thread. Unlike a thread's id, it never passes to a later thread.
uint64_t callerNumber();

class TexturePool;

/// A buffer's GL texture, which the tasks that use it share. It takes the device's memory only from
/// the first of them on, so a queue of launches needs no more than one launch after another.
class Storage {
 public:
  /// Of unset contents, or a copy of `source`.
  Storage(TexturePool& pool, const Layout& layout, std::shared_ptr<const HostBuffer> source);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  /// Makes and fills the texture if need be, or throws why it has no values. Call it inside a task.
  GLuint name();

  /// Says that the launch that was to write it has failed. Call it inside a task.
  void setFailure(std::exception_ptr failure) { failure_ = std::move(failure); }

  /// Its first `size` elements. Call it inside a task.
  HostBuffer read(DType dtype, int64_t size);

  /// A copy in main memory, or null. A large one lasts only while something else keeps it alive.
  std::shared_ptr<const HostBuffer> copy() const;
  void setCopy(const std::shared_ptr<const HostBuffer>& copy);

  const Layout& layout() const { return layout_; }

 private:
  TexturePool& pool_;
  const Layout layout_;
  GLuint name_ = 0;
  std::shared_ptr<const HostBuffer> source_;  ///< Until it has been uploaded.
  std::exception_ptr failure_;
  mutable std::mutex mutex_;
  std::weak_ptr<const HostBuffer> copy_;
  std::shared_ptr<const HostBuffer> kept_;  ///< The copy, if it is small.
};

using StoragePtr = std::shared_ptr<Storage>;

/// A buffer on the device. Its values may still be on their way there.
class Texture final : public Buffer {
 public:
  /// Of unset contents, or a copy of `source`.
  Texture(TexturePool& pool, DType dtype, int64_t size,
          std::shared_ptr<const HostBuffer> source = nullptr);
  ~Texture() override;

  /// Waits for every task before it, unless a copy is at hand.
  HostBuffer download() const override;

  /// Its values in main memory, which become its copy if it had none.
  std::shared_ptr<const HostBuffer> values() const;

  /// As `webgl::prefetch`.
  void prefetch(std::function<void(BufferPtr)> done) const;

  const StoragePtr& storage() const { return storage_; }
  const Layout& layout() const { return storage_->layout(); }

  /// Call it inside a task.
  GLuint name() const { return storage_->name(); }

 private:
  TexturePool& pool_;
  StoragePtr storage_;
};

/// Makes textures, binds them, and keeps freed ones for as long as the work calls for them.
class TexturePool {
 public:
  /// Call it inside a task of the context, like all but the const members and `count`.
  explicit TexturePool(Context& context);

  Context& context() const { return context_; }

  /// Throws if the device can't hold so many elements in one texture.
  Layout layoutOf(int64_t size) const;

  GLuint acquire(const Layout& layout);
  void release(GLuint name, const Layout& layout) noexcept;

  /// Gives all that is cached back to the driver.
  void clear();

  /// Makes these textures, and no others, the sources of shaders.
  void bind(std::span<const GLuint> names);

  /// Makes these textures, and no others, the targets of drawing, and the first that of reading.
  void attach(std::span<const GLuint> names);

  /// Throws if a GL call has failed since the last check.
  void check();

  /// Keeps the failure of a thread's launch, whose call has returned, until the thread is told.
  void noteFailure(uint64_t caller, const std::exception_ptr& failure);
  std::exception_ptr takeFailure(uint64_t caller);

  /// Notes that a texture has been read. `takeWasRead` tells of that once.
  void noteRead() { wasRead_ = true; }
  bool takeWasRead() { return std::exchange(wasRead_, false); }

  /// Adds to the bytes of live buffers.
  void count(int64_t bytes) { bytesInUse_ += bytes; }
  int64_t bytesInUse() const { return bytesInUse_; }
  int64_t bytesCached() const { return bytesCached_; }

 private:
  struct Idle {
    GLuint name;
    Layout layout;
  };

  GLuint create(const Layout& layout);
  void trim(int64_t bytes);
  void fitBudget();

  Context& context_;
  GLint maxSide_ = 0;
  GLenum error_ = GL_NO_ERROR;
  bool wasRead_ = false;
  size_t bound_ = 0;
  size_t attached_ = 0;
  CacheBudget budget_;
  std::deque<Idle> idle_;  ///< Oldest first.
  std::unordered_map<uint64_t, std::exception_ptr> failures_;
  std::atomic<int64_t> bytesInUse_ = 0;
  std::atomic<int64_t> bytesCached_ = 0;
};

/// Throws if the context is lost.
void requireAlive(Context& context);

}  // namespace weft::webgl
