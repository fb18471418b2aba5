// Reducing an image to a few colours by k-means.
#pragma once

#include <weft/weft.h>

struct Quantized {
  weft::Tensor image;  ///< int32, of the same shape as the original.
  float error;         ///< The root mean square difference from it, in levels of 0 to 255.
};

/// `image` is height x width x channels.
Quantized quantize(const weft::Tensor& image, int colours, int rounds = 20);
