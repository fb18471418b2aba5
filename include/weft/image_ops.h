// Ops on images, which are [batch, height, width, channels] unless an op says otherwise.
// Where an op gives floats, they are float64 for float64 images and float32 for all others.
#pragma once

#include <weft/tensor.h>

namespace weft::image {

/// One number that stands for all, or several in braces.
class Numbers : public std::vector<double> {
 public:
  Numbers(double all) : vector{all} {}
  Numbers(std::initializer_list<double> each) : vector(each) {}
};

#include <weft/ops/resize.def>

#include <weft/ops/image_ops.def>

}  // namespace weft::image
