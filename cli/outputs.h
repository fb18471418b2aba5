// The file that a command's results go to. Its name decides the format.
#pragma once

#include <weft/image.h>
#include <weft/npz.h>

namespace weft::cli {

struct OutputOptions {
  WriteNpzOptions npz;
  EncodeJpegOptions jpeg;
};

/// Throws unless the name ends as that of a format that is written.
void checkOutputName(const std::string& path);

bool namesAPicture(const std::string& path);

/// To a .npz or safetensors file.
void saveArchive(const std::string& path, const NamedTensors& results,
                 const OutputOptions& options);

/// To a .npy file or a picture. `deepImages` are as for `saveAsPng`.
void saveArray(const std::string& path, const Tensor& result, std::span<const Tensor> deepImages,
               const OutputOptions& options);

}  // namespace weft::cli
