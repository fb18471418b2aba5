// Ops on string tensors, whose elements are bytes. The browser build has neither
// `stringToHashBucketFast` nor `staticRegexReplace`.
#pragma once

#include <weft/tensor.h>

namespace weft::string {

#include <weft/ops/strings.def>

}  // namespace weft::string
