#include "ir/nn/dilation.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/conv/window_reductions.h"
#include "backends/kernel_registry.h"

namespace weft::cpu {

void registerDilationKernels() {
  addKernel<ir::GrayscaleDilation>(
      kName, [](const ir::GrayscaleDilation& dilation, const Arrays& inputs) {
        return windowMaxima(dilation.window, dilation.shape, inputs[0].host(), &inputs[1].host(),
                            dilation.numbering);
      });
}

}  // namespace weft::cpu
