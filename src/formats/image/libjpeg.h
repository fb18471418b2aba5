// libjpeg, with its errors brought back to the caller.
#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>
// jpeglib.h needs FILE, and jerror.h needs jpeglib.h.
#include <jpeglib.h>
//
#include <jerror.h>

namespace weft::image {

/// Left to itself, libjpeg prints its warnings and ends the process on an error.
struct JpegErrors : jpeg_error_mgr {
  JpegErrors() : jpeg_error_mgr{} {
    jpeg_std_error(this);
    error_exit = leave;
    emit_message = [](j_common_ptr, int) {};
  }

  /// Keeps the latest message, and jumps to `survives`.
  [[noreturn]] static void leave(j_common_ptr jpeg) {
    auto& errors = *static_cast<JpegErrors*>(jpeg->err);
    errors.format_message(jpeg, errors.message.data());
    std::longjmp(errors.jump, 1);
  }

  std::array<char, JMSG_LENGTH_MAX> message{};
  std::jmp_buf jump{};
};

}  // namespace weft::image
