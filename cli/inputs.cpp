#include "inputs.h"

#include <fmt/format.h>
#include <weft/error.h>
#include <weft/npz.h>

#include <filesystem>
#include <fstream>

#include "precision.h"

namespace weft::cli {
namespace {

/// Enough to tell a file's format by. A pipe can be read only once, so it is read whole.
struct FileStart {
  explicit FileStart(const std::string& path) {
    std::error_code isMissing;
    if (std::filesystem::is_regular_file(path, isMissing)) {
      bytes.resize(kLength);
      isWhole = !std::ifstream(path, std::ios::binary).read(bytes.data(), kLength);
    }
    if (isWhole) bytes = readFile(path);
  }

  /// It has a length of 8 bytes, and then a JSON object.
  bool isSafetensors() const {
    return bytes.size() > 8 && bytes.compare(4, 5, std::string_view("\0\0\0\0{", 5)) == 0;
  }

  static constexpr int kLength = 64;
  std::string bytes;
  bool isWhole = true;
};

Value valueOfArchive(NamedTensors arrays, const std::string& path) {
  return {Value::Fields{std::move(arrays), fmt::format("the arrays of {}", path)}};
}

std::string pathFor(const std::string& word) { return word == "-" ? "/dev/stdin" : word; }

/// A file's contents decide how it is read. Its name only picks the error if they are no format.
Value readInput(const std::string& path, FileStart start, const InputOptions& options,
                std::vector<Tensor>& deepImages) {
  std::string& bytes = start.bytes;
  if (bytes.empty()) throw Error(path, "the file is empty");
  const std::string extension = extensionOf(path);
  const bool isNpy = bytes.starts_with("\x93NUMPY");
  const bool isZip = bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
  const bool isKnown = isNpy || isZip || isImage(bytes);
  const ReadOptions reading{.keepDType = !options.narrows};

  if (start.isSafetensors() || (!isKnown && extension == ".safetensors")) {
    return valueOfArchive(start.isWhole ? decodeSafetensors(bytes, path) : readSafetensors(path),
                          path);
  }
  if (isZip || (!isKnown && extension == ".npz")) {
    const ReadNpzOptions npz{reading.keepDType, options.maxBytes};
    return valueOfArchive(start.isWhole ? decodeNpz(bytes, npz, path) : readNpz(path, npz), path);
  }
  if (isNpy || (!isKnown && extension == ".npy")) {
    const Tensor x = start.isWhole ? decodeNpy(bytes, reading, path) : readNpy(path, reading);
    if (x.dtype() == DType::uint16) deepImages.push_back(x);
    return {x};
  }

  if (!start.isWhole) bytes = readFile(path);
  const std::string_view format = fileFormatOf(bytes);
  if (isImage(bytes)) {
    const Tensor image = decodeImage(bytes, options.images, path);
    if (format == "PNG") deepImages.push_back(image);
    return {image};
  }
  try {
    return valueOfJson(decodeJson(bytes, reading, path));
  } catch (const Error&) {
    if (extension == ".json" || bytes.starts_with('[')) throw;
  }
  throw Error(path,
              fmt::format("it is not a .npy, JSON, JPEG, PNG, GIF, WebP or BMP file{}{}. Nor is "
                          "it .npz or safetensors",
                          format.empty() ? "" : ", but ", format));
}

}  // namespace

std::string extensionOf(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

bool namesAnArchive(const std::string& path) {
  return extensionOf(path) == ".npz" || extensionOf(path) == ".safetensors";
}

ModelInputFile readModelInput(const std::string& path, const InputOptions& options) {
  const std::string file = pathFor(path);
  FileStart start(file);
  if (isImage(start.bytes) && !start.isSafetensors()) {
    return {{}, start.isWhole ? std::move(start.bytes) : readFile(file)};
  }
  std::vector<Tensor> deepImages;
  return {readInput(file, std::move(start), options, deepImages)};
}

InputFiles readInputs(std::span<const std::string> bindings, const InputOptions& options) {
  InputFiles files;
  for (const std::string& binding : bindings) {
    const auto bind = [&](const std::string& name, const Value& value) {
      if (files.inputs.emplace(name, value).second) return;
      throw Error(binding, fmt::format("'{}' is given twice", name));
    };
    const size_t equals = binding.find('=');
    const std::string name = binding.substr(0, equals);
    const bool hasName = equals != std::string::npos && equals + 1 < binding.size() && isName(name);
    if (!hasName && !namesAnArchive(binding)) {
      throw Error(binding, "expected NAME=FILE, where the name has letters, digits and '_'");
    }
    const std::string path = pathFor(hasName ? binding.substr(equals + 1) : binding);
    const Value value = readInput(path, FileStart(path), options, files.deepImages);
    if (hasName) {
      bind(name, value);
    } else if (const auto* arrays = std::get_if<Value::Fields>(&value.content)) {
      for (const auto& [own, x] : arrays->tensors) bind(own, {x});
    } else {
      throw Error(binding, "its array has no name, so give it as NAME=FILE");
    }
  }
  return files;
}

}  // namespace weft::cli
