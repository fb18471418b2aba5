// Times a plain copy of a texture by the GL driver, as large as a workload's first input.
#include "backends/webgl/device.h"
#include "harness/measure.h"

int main() {
  using weft::webgl::Texture;
  return bench::serve([](const bench::Workload& workload) {
    weft::webgl::Device& device = weft::webgl::Device::instance();
    const int64_t size = bench::elementsOf(workload.shapes[0]);
    const auto values = std::make_shared<weft::HostBuffer>(weft::DType::float32, size);
    bench::fillRandomly(values->data<float>(), size);
    const auto from = std::static_pointer_cast<const Texture>(device.upload(values));
    const auto to = std::static_pointer_cast<const Texture>(device.upload(values));
    return bench::medianMs([&] {
      device.context().run([&] {
        glCopyImageSubData(from->name(), GL_TEXTURE_2D, 0, 0, 0, 0, to->name(), GL_TEXTURE_2D, 0, 0,
                           0, 0, from->layout().width(), from->layout().rows, 1);
      });
      device.finish();
    });
  });
}
