// Files that people take for a model that Weft reads. They are known only so that an error can name
// them.
#pragma once

#include <string_view>

namespace weft {

inline constexpr std::string_view kSavedModel =
    "a TensorFlow SavedModel; convert it with tf2onnx or tensorflowjs_converter";

/// What the file is and what to do about it, as in "a GGUF file"; or empty if that isn't known.
std::string_view otherFormatOf(std::string_view bytes);

}  // namespace weft
