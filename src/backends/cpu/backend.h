#pragma once

#include <weft/backend.h>

namespace weft::cpu {

inline constexpr const char* kName = "cpu";

/// `Backend::map` into buffers that are given. Neither they nor the inputs need padding. The first
/// output may be in the place of an input that has its size in elements and in bytes.
void mapInto(const Program& program, std::span<const BufferPtr> inputs,
             std::span<HostBuffer* const> outputs);

}  // namespace weft::cpu
