#pragma once

namespace weft::cpu {

inline constexpr const char* kName = "cpu";

/// Registers the backend and all its kernels.
void registerBackend();

// Each family of kernels, in the file of its name.
void registerViewKernels();
void registerAssembleKernels();
void registerIndexingKernels();
void registerUnrealKernels();

}  // namespace weft::cpu
