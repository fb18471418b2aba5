#include "formats/onnx/file/external_data.h"

namespace weft::onnx {
namespace {

bool isWithin(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

std::filesystem::path ExternalData::pathOf(std::string_view location) const try {
  if (!model_) {
    fail("external data", "it is in '{}', so the model must be loaded by its path", location);
  }
  const std::filesystem::path relative(location);
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    fail("external data", "its location is no name of a file");
  }
  if (!relative.has_root_path() && isWithin("." / relative.lexically_normal(), ".")) {
    const std::filesystem::path folder = std::filesystem::absolute(*model_).parent_path();
    std::filesystem::path path = resolvedPath(folder / relative);
    // A download cache makes both files links, into one other folder.
    if (isWithin(path, resolvedPath(folder)) ||
        isWithin(path, resolvedPath(*model_).parent_path())) {
      return path;
    }
  }
  fail("external data", "'{}' leads out of the model's folder", location);
} catch (const std::filesystem::filesystem_error& error) {
  throw FileError(location, "read", error.code().value());
}

const RegularFile& ExternalData::open(std::string_view location) {
  if (file_ && location == location_) return *file_;
  file_.emplace(pathOf(location));
  location_ = location;
  if (counted_.insert(file_->identity()).second) allowance_.addFile(file_->size());
  return *file_;
}

}  // namespace weft::onnx
