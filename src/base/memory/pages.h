// Fresh memory, on huge pages: they make a pass over a model's tensors a quarter quicker.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft {

inline constexpr int64_t kPage = 4 << 10;
inline constexpr size_t kHugePage = size_t{2} << 20;

/// WebAssembly has one heap, which never shrinks, and no pages to map. AddressSanitizer finds
/// leaks, and limits sizes, only in what comes from `malloc`.
#if defined(__EMSCRIPTEN__) || defined(__SANITIZE_ADDRESS__)
inline constexpr bool kCanMapPages = false;
#elif defined(__has_feature)
inline constexpr bool kCanMapPages = !__has_feature(address_sanitizer);
#else
inline constexpr bool kCanMapPages = true;
#endif

/// It starts on a page.
struct Block {
  std::byte* base;
  size_t bytes;
};

/// A source of blocks. Only one thread at a time may call it.
class Pages {
 public:
  virtual ~Pages() = default;

  /// Every size must be a multiple of this.
  virtual size_t unit() const = 0;

  /// Whether blocks may be cut up and joined, and given back in any pieces.
  virtual bool isDivisible() const = 0;

  /// Null if there is no memory.
  virtual std::byte* take(size_t bytes) = 0;
  virtual void giveBack(Block block) = 0;
};

/// Each block is mapped from the system, and starts on a huge page. An aligned `malloc` won't do:
/// Electron's ends the process when it is asked for such an alignment.
class MappedPages final : public Pages {
 public:
  size_t unit() const override { return size_t{64} << 10; }  // ARM's largest page.
  bool isDivisible() const override { return true; }
  std::byte* take(size_t bytes) override;
  void giveBack(Block block) override;
};

/// Blocks that are smaller than a huge page share some in an arena, while it has room. The rest
/// come from `malloc`.
class ArenaPages final : public Pages {
 public:
  size_t unit() const override { return kUnit; }
  bool isDivisible() const override { return false; }
  std::byte* take(size_t bytes) override;
  void giveBack(Block block) override;

  /// Returns to the system what has been given back, which otherwise stays with the process.
  void trim();

 private:
  static constexpr size_t kUnit = size_t{16} << 10;
  static constexpr size_t kArenaBytes = size_t{64} << 20;

  MappedPages system_;
  std::byte* arena_ = nullptr;
  std::array<bool, kArenaBytes / kUnit> isTaken_{};
};

}  // namespace weft
