#pragma once

namespace weft::webgl {

inline constexpr const char* kName = "webgl";

/// Registers the backend and all its kernels. Nothing of GL is loaded until it is chosen.
void registerBackend();

// Each family of kernels, in the file of its name.
void registerArrangeKernels();
void registerIndexingKernels();
void registerMatMulKernels();
void registerConvKernels();
void registerPoolKernels();
void registerResizeKernels();
void registerScatterKernels();

}  // namespace weft::webgl
