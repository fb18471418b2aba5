// An input is a manifest, a zero byte, and the bytes of the file "shard" beside it.
#include <unistd.h>
#include <weft/weights.h>

#include <filesystem>
#include <fstream>

#include "fuzz/target.h"

namespace {

struct Folder {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("weft-fuzz-" + std::to_string(getpid()));

  Folder() { std::filesystem::create_directory(path); }
  ~Folder() { std::filesystem::remove_all(path); }
};

}  // namespace

void weft::fuzz::consume(std::string_view bytes) {
  static const Folder folder;
  const std::string_view manifest = bytes.substr(0, bytes.find('\0'));
  std::ofstream(folder.path / "model.json") << manifest;
  std::ofstream(folder.path / "shard") << bytes.substr(std::min(manifest.size() + 1, bytes.size()));
  for (const auto& [name, weight] : readWeights(folder.path / "model.json")) {
    require(!weight.toString().empty(), "a weight can be printed");
  }
}
