#pragma once

namespace weft::addon {

/// Adds the kernel `Gradient`, by which tfjs's tape reaches the engine's rules.
void registerGradientKernel();

}  // namespace weft::addon
