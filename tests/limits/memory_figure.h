#pragma once

#include <cstdint>
#include <fstream>
#include <string>

namespace weft::test {

inline constexpr int64_t kMegabyte = 1 << 20;

/// One of the figures in /proc/self/status, in bytes.
inline int64_t memoryFigure(std::string_view name) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != name) continue;
  int64_t kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024;
}

}  // namespace weft::test
