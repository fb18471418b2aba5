#include "outputs.h"

#include <weft/error.h>

#include "inputs.h"
#include "picture.h"

namespace weft::cli {

bool namesAPicture(const std::string& path) {
  const std::string format = extensionOf(path);
  return format == ".png" || format == ".jpg" || format == ".jpeg";
}

void checkOutputName(const std::string& path) {
  if (extensionOf(path) == ".npy" || namesAPicture(path) || namesAnArchive(path)) return;
  throw Error(path,
              "the output's name must end in .npy, .png, .jpg or .jpeg, or for named arrays in "
              ".npz or .safetensors");
}

void saveArchive(const std::string& path, const NamedTensors& results,
                 const OutputOptions& options) {
  if (extensionOf(path) == ".npz") {
    writeNpz(path, results, options.npz);
  } else {
    writeSafetensors(path, results);
  }
}

void saveArray(const std::string& path, const Tensor& result, std::span<const Tensor> deepImages,
               const OutputOptions& options) {
  if (!namesAPicture(path)) {
    writeNpy(path, result);
  } else if (extensionOf(path) == ".png") {
    saveAsPng(path, result, deepImages);
  } else {
    saveAsJpeg(path, result, deepImages, options.jpeg);
  }
}

}  // namespace weft::cli
