// Reading and saving in a process that has little memory, or that is killed.
#include <sys/resource.h>
#include <weft/io.h>
#include <weft/weights.h>

#include <csignal>
#include <fstream>

#include "formats/tfjs/model_folder.h"
#include "limits/memory_figure.h"
#include "support.h"

namespace weft::test {
namespace {

using FilesDeathTest = ModelFolder;

/// A child starts with a peak of just what it has, and leaves nothing behind for other tests.
void expectToTakeUnder(int64_t bytes, const std::function<void()>& work) {
  const auto measure = [&] {
    const int64_t before = memoryFigure("VmRSS:");
    work();
    const int64_t taken = memoryFigure("VmHWM:") - before;
    std::cerr << "it took " << taken << " bytes";
    _exit(before > 0 && taken < bytes ? 0 : 1);
  };
  EXPECT_EXIT(measure(), testing::ExitedWithCode(0), "");
}

TEST_F(FilesDeathTest, WeightsAreSavedAndReadWithoutACopy) {
  expectToTakeUnder(48 * kMegabyte, [&] { writeWeights(model, {{"w", ones({8 * kMegabyte})}}); });
  expectToTakeUnder(48 * kMegabyte, [&] { readWeights(model); });
}

TEST_F(FilesDeathTest, JsonIsReadStraightIntoItsTensor) {
  std::string text = "[";
  for (int i = 0; i < kMegabyte; ++i) text += "1,";
  text.back() = ']';
  expectToTakeUnder(12 * kMegabyte, [&] { decodeJson(text); });
}

TEST_F(FilesDeathTest, AGoodSaveRemovesTheShardsOfKilledOnes) {
  // The shards fit under the limit and the manifest doesn't, so the system ends the process there.
  const auto saveAndDie = [&](const std::string& path) {
    for (const auto& [resource, most] : {std::pair{RLIMIT_CORE, 0U}, {RLIMIT_FSIZE, 8U}}) {
      const rlimit limit{most, most};
      setrlimit(resource, &limit);
    }
    writeWeights(path, {{"w", {1, 2, 3}}}, {.shardBytes = 4});
  };
  writeWeights(model, {{"w", 7}});
  for (const std::string& path : {model, model, at("other.json")}) {
    EXPECT_EXIT(saveAndDie(path), testing::KilledBySignal(SIGXFSZ), "");
    EXPECT_EQ(files().size(), 2 + 3 + 1);  // Those of the last one alone, with its draft.
    EXPECT_SAME(readWeights(model)["w"], 7);
  }
  writeWeights(model, {{"w", 8}});
  EXPECT_EQ(files().size(), 2);
}

}  // namespace
}  // namespace weft::test
