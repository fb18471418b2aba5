// An image file as the input of a model.
#pragma once

#include <weft/model.h>

namespace weft::cli {

struct ImageInputOptions {
  std::string size;  ///< WIDTHxHEIGHT, or empty for the image's own.
  std::string layout = "nhwc";
  std::string scale = "1";  ///< A number, or a fraction such as 1/255.
  std::vector<double> mean{0};
  std::vector<double> deviation{1};
  int channels = 0;  ///< 0 for as many as the model takes.
  bool ignoreExif = false;
};

/// If it does not fit the input, a batch axis aside, the error names the options that would help.
Tensor imageFor(const ValueInfo& input, std::string_view bytes, const std::string& path,
                const ImageInputOptions& options);

/// A number, or a fraction such as 1/255. An error is about `option`.
double factorIn(std::string_view option, const std::string& text);

}  // namespace weft::cli
