// What the page calls.
#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <chrono>

#include "kmeans.h"

using emscripten::val;

namespace {

/// Takes a canvas's RGBA bytes. Returns {pixels, error, milliseconds}, or {failure}.
val quantizePixels(const std::string& rgba, int width, int height, int colours,
                   const std::string& backend) {
  val reply = val::object();
  try {
    weft::setBackend(backend);
    const std::span bytes(reinterpret_cast<const uint8_t*>(rgba.data()), rgba.size());
    const weft::Tensor image =
        weft::tensor(bytes, {height, width, 4}).slice({0, 0, 0}, {-1, -1, 3});

    const auto start = std::chrono::steady_clock::now();
    const Quantized result = quantize(image, colours);
    const auto pixels = result.image.pad({{0, 0}, {0, 0}, {0, 1}}, 255).toVector<uint8_t>();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

    reply.set("pixels", val::global("Uint8ClampedArray")
                            .new_(emscripten::typed_memory_view(pixels.size(), pixels.data())));
    reply.set("error", result.error);
    reply.set("milliseconds", time.count());
  } catch (const std::exception& error) {
    reply.set("failure", std::string(error.what()));
  }
  return reply;
}

val listBackends() {
  val list = val::array();
  for (const weft::BackendInfo& backend : weft::backends()) {
    val entry = val::object();
    entry.set("name", backend.name);
    entry.set("available", backend.available);
    entry.set("description", backend.description);
    list.call<void>("push", entry);
  }
  return list;
}

}  // namespace

EMSCRIPTEN_BINDINGS(weft) {
  emscripten::function("quantize", quantizePixels);
  emscripten::function("backends", listBackends);
}
