#pragma once

#include <weft/backend.h>

namespace weft::cpu {

inline constexpr const char* kName = "cpu";

/// `Backend::map` into buffers that are given. Neither they nor the inputs need padding.
void mapInto(const Program& program, const Buffers& inputs, std::span<HostBuffer* const> outputs);

}  // namespace weft::cpu
