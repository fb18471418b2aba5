// The bytes that a reader takes its pieces from, wherever they are.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace weft {

struct ByteSource {
  /// Bytes that outlive it.
  static ByteSource of(std::string_view bytes, std::string_view name);

  /// A regular file is read a piece at a time. Anything else, such as a pipe, is read whole first.
  static ByteSource open(const std::string& path);

  /// A regular file, with its `mapping`.
  static ByteSource map(const std::string& path);

  std::string name;  ///< What errors call it.
  uint64_t size = 0;
  /// Fills a span with the bytes from an offset on. The source must have that many.
  std::function<void(uint64_t offset, std::span<char> into)> read;
  std::shared_ptr<const char> mapping;  ///< The whole file as read-only memory, or null.
};

}  // namespace weft
