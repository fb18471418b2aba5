// The two ways in which a well-formed file is turned down.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "base/fail.h"

namespace weft::onnx {

/// Something that ONNX allows and Weft lacks. The importer lists it and goes on, to find them all.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Unsupported(fmt::format(format, std::forward<Args>(args)...));
}

/// The memory that loading may take. Sparse tensors, functions that call functions, and tensors
/// that share their external data could each make a small file ask for any amount.
class Allowance {
 public:
  static constexpr uint64_t kBase = uint64_t{256} << 20;
  static constexpr uint64_t kPerFileByte = 32;

  void addFile(uint64_t bytes) { total_ += kPerFileByte * std::min(bytes, uint64_t{1} << 44); }

  void spend(uint64_t bytes) {
    if (bytes > total_ - spent_) {
      fail("memory", "loading would take more than {} MiB and {} times the size of the files",
           kBase >> 20, kPerFileByte);
    }
    spent_ += bytes;
  }

 private:
  uint64_t total_ = kBase;
  uint64_t spent_ = 0;
};

}  // namespace weft::onnx
