// The files that an expression's names stand for.
#pragma once

#include <weft/image.h>

#include "expression.h"

namespace weft::cli {

struct InputOptions {
  DecodeImageOptions images;
  bool narrows = false;
  std::optional<int64_t> maxBytes;  ///< That a .npz file may inflate to.
};

struct InputFiles {
  Inputs inputs;
  std::vector<Tensor> deepImages;  ///< Those of the inputs that may be pictures of 16 bits.
};

/// Each binding is NAME=FILE, or just a file whose arrays have names of their own.
InputFiles readInputs(std::span<const std::string> bindings, const InputOptions& options);

/// How an image is decoded depends on the input of the model that it is for.
struct ModelInputFile {
  Value value;
  std::string image = {};  ///< The file's bytes, if it is an image. It then has no value.
};

ModelInputFile readModelInput(const std::string& path, const InputOptions& options);

/// In lower case, with its dot.
std::string extensionOf(const std::string& path);

/// Whether the name is that of a .npz or safetensors file.
bool namesAnArchive(const std::string& path);

}  // namespace weft::cli
