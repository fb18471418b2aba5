#include "setup/other_formats.h"

#include <algorithm>

namespace weft {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPyTorch = "a PyTorch file; export the model with torch.onnx.export";
constexpr std::string_view kKeras = "a Keras or HDF5 file; export the model as ONNX";
constexpr std::string_view kUtf16 = "text in UTF-16; save it as UTF-8";

struct ModelSignature {
  std::string_view what;
  std::string_view magic;
  size_t offset = 0;
  std::string_view mention = {};  ///< What its first or last few thousand bytes must hold too.
};

/// The first that fits is taken.
constexpr ModelSignature kModelSignatures[] = {
    {"a Git LFS pointer; fetch the file itself with git lfs pull", "version https://git-lfs"},
    {kPyTorch, "PK\3\4", 0, "data.pkl"},
    {kKeras, "PK\3\4", 0, "model.weights.h5"},
    {"a ZIP archive", "PK\3\4"},
    {kPyTorch, "\x80\x02\x8A\x0A"},
    {kKeras, "\x89HDF"},
    {"a GGUF file", "GGUF"},
    {"a TFLite file; convert it with tf2onnx", "TFL3", 4},
    {"a file in ONNX Runtime's own format; use the .onnx that it was made from", "ORTM", 4},
    {"a safetensors file, which has weights and no graph", "\0\0\0\0{\""sv, 4},
    {kUtf16, "\xFF\xFE"},
    {kUtf16, "\xFE\xFF"},
    {"a gzip archive", "\x1F\x8B"},
    {"NumPy's .npy", "\x93NUMPY"},
    {"a PNG", "\x89PNG"},
    {"a JPEG", "\xFF\xD8\xFF"},
    // Its version is 1, and then comes a message; in ONNX, the second field is a short text.
    {kSavedModel, "\x08\x01\x12", 0, "\"\x05serve"},
};

}  // namespace

std::string_view otherFormatOf(std::string_view bytes) {
  constexpr size_t kSearched = size_t{1} << 16;
  const std::string_view start = bytes.substr(0, kSearched);
  const std::string_view end = bytes.substr(bytes.size() - start.size());
  const auto mentions = [&](std::string_view text) {
    return start.find(text) != std::string_view::npos || end.find(text) != std::string_view::npos;
  };
  for (const auto& [what, magic, offset, mention] : kModelSignatures) {
    if (bytes.substr(std::min(offset, bytes.size())).starts_with(magic) && mentions(mention)) {
      return what;
    }
  }
  const size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const bool isPage = first != std::string_view::npos && start[first] == '<' &&
                      (mentions("<html") || mentions("<HTML"));
  return isPage ? "an HTML page; perhaps a download gave the page about the file" : "";
}

}  // namespace weft
