// What the kernels that work out each element of their result by itself share.
#pragma once

#include <weft/kernel.h>

#include <functional>

#include "backends/webgl/device.h"

namespace weft::webgl {

/// Launches a shader that computes the element at `int index`, or if `isAligned` its whole texel.
///
/// `write(shader)` writes statements that return an `ivec4`, which starts with that element. They
/// may call `readAt(sampler, i)`, which gives an input's elements from `i` on in the same way, and
/// the GLSL `functions`.
BufferPtr computeElements(DType dtype, int64_t size, bool isAligned,
                          const std::function<void(Shader&)>& write,
                          std::string_view functions = {});

/// Writes `int name`, the remainder of `index` by `length`, and leaves the quotient in `index`.
void takeAxis(Shader& shader, std::string_view name, int64_t length);

/// The statement that adds `term` to `ivec4 total`. For float32, `ivec4 lost` keeps its rounding.
std::string additionOf(DType dtype, std::string_view term);

/// Whether a result has no elements. It throws if it has too many for the device, so call it before
/// making a table that grows with the result.
bool isEmptyResult(int64_t size);

/// A result that is all zeros.
BufferPtr zeroBuffer(DType dtype, int64_t size);

/// An input that a shader can name: for an empty one, which has no texture, a stand-in.
BufferPtr textureOf(const Array& input);

/// A texture of numbers that the host has worked out. There must be at least one.
BufferPtr uploadTable(std::span<const int32_t> numbers);

/// Whether an input has a copy in main memory, as one does that came from there.
bool isAtHand(const Array& input);

/// An input's values in main memory. Unless it has a copy there, this waits for the device.
std::shared_ptr<const HostBuffer> valuesOf(const Array& input);

}  // namespace weft::webgl
