#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <string>

namespace weft::test {

/// An empty folder for each test, inside another.
class ModelFolder : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override { std::filesystem::remove_all(root); }

  std::string at(std::string_view name) const { return folder / name; }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      names.insert(file.path().filename());
    }
    return names;
  }

  const std::filesystem::path root =
      testing::TempDir() + "weft-weights-" + std::to_string(getpid());
  const std::filesystem::path folder = root / "model";
  const std::string model = at("model.json");
};

}  // namespace weft::test
