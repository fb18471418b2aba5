#pragma once

#include <weft/buffer.h>

#include <functional>

namespace weft::webgl {

inline constexpr const char* kName = "webgl";

/// Starts to bring one of this backend's buffers to main memory, and calls `done` from any thread.
/// While what `done` was given lives, downloading the buffer doesn't wait for the device. It is
/// null after an error, which the download throws. `done` must not throw.
void prefetch(const Buffer& buffer, std::function<void(BufferPtr)> done);

}  // namespace weft::webgl
