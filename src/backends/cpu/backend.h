#pragma once

namespace weft::cpu {

inline constexpr const char* kName = "cpu";

/// Registers the backend and all its kernels.
void registerBackend();

// Each family of kernels, in the file of its name.
void registerViewKernels();
void registerAssembleKernels();
void registerIndexingKernels();
void registerComplexKernels();
void registerMatMulKernels();
void registerConvKernels();
void registerPoolKernels();
void registerDilationKernels();
void registerNormalizeKernels();
void registerSoftmaxKernels();
void registerScatterKernels();
void registerSortKernels();
void registerScanKernels();
void registerCountKernels();
void registerResizeKernels();
void registerWarpKernels();
void registerSuppressionKernels();
void registerSparseKernels();
void registerRaggedKernels();
void registerStringsKernels();

// These are in external/, because they need libraries that the browser build does without.
void registerFourierKernels();
void registerTextKernels();

}  // namespace weft::cpu
