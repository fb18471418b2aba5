// What a save keeps, what it removes, and what earlier releases saved.
#include <weft/io.h>
#include <weft/weights.h>

#include <thread>

#include "formats/files/draft.h"
#include "formats/files/folder_lock.h"
#include "formats/tfjs/model_folder.h"
#include "formats/tfjs/weights_reader.h"
#include "support.h"

namespace weft::test {
namespace {

class Saving : public ModelFolder {
 protected:
  /// In two shards.
  static void save(const std::string& path, int value) {
    writeWeights(path, {{"w", fill({2}, value)}}, {.shardBytes = 4});
  }
  static float valueIn(const std::string& path) {
    return mean(readWeights(path)["w"]).item<float>();
  }
};

TEST_F(Saving, KeepsTheModesAndOwnersOfAllTheFiles) {
  const uid_t owner = getuid() == 0 ? 1234 : getuid();
  for (const auto& [ofManifest, ofShards, ofNewShards] :
       {std::array<mode_t, 3>{0600, 0600, 0600}, {0664, 0640, 0640}, {0600, 0644, 0600}}) {
    save(model, 1);
    for (const std::string& name : files()) {
      ASSERT_EQ(chmod(at(name).c_str(), name == "model.json" ? ofManifest : ofShards), 0);
      ASSERT_EQ(chown(at(name).c_str(), owner, -1), 0);
    }
    save(model, 2);
    for (const std::string& name : files()) {
      EXPECT_EQ(permissionsOf(at(name))->mode, name == "model.json" ? ofManifest : ofNewShards);
      EXPECT_EQ(permissionsOf(at(name))->owner, owner);
    }
  }
}

TEST_F(Saving, RefusesAModelWithAReadOnlyFile) {
  save(model, 1);
  const auto before = files();
  for (const std::string& name : before) {
    ASSERT_EQ(chmod(at(name).c_str(), 0444), 0);
    EXPECT_REFUSED(save(model, 2), name, "Permission denied");
    ASSERT_EQ(chmod(at(name).c_str(), 0644), 0);
  }
  EXPECT_EQ(files(), before);
  EXPECT_EQ(valueIn(model), 1);
}

TEST_F(Saving, SparesShardsForAsLongAsACopyOfTheManifestNamesThem) {
  for (const char* copy : {"best.json", "model.json.bak", "best"}) {
    save(model, 1);
    writeFile(at(copy), "\xef\xbb\xbf" + std::string(16320, ' ') + readFile(model));
    save(model, 2);
    save(model, 3);
    EXPECT_EQ(valueIn(at(copy)), 1);
    EXPECT_EQ(files().size(), 6);
    std::filesystem::remove(at(copy));
    save(model, 4);
    EXPECT_EQ(files().size(), 3);
  }
}

TEST_F(Saving, RemovesTheShardsOfARenamedManifestAndNoOtherModels) {
  save(at("away.json"), 1);
  std::filesystem::rename(at("away.json"), root / "away.json");
  save(at("old.json"), 2);
  std::filesystem::rename(at("old.json"), model);
  save(model, 3);
  EXPECT_EQ(files().size(), 3 + 2);
  std::filesystem::rename(root / "away.json", at("away.json"));
  EXPECT_EQ(valueIn(at("away.json")), 1);
}

TEST_F(Saving, RemovesWhatKilledSavesLeft) {
  for (const char* name :
       {"model.0123456789abcdef-group1-shard1of5.bin", ".weft-89abcdef.tmp",
        ".other.json.weft-0.tmp", "other.fedcba9876543210-group2-shard10of12.bin",
        "weft-save-0123456789abcdef.bin"}) {
    writeFile(at(name), "");
  }
  save(model, 1);
  EXPECT_EQ(files().size(), 3);

  writeFile(at(".x.npy.weft-0.tmp"), "");
  for (int i = 0; i < 2; ++i) writeFile(at("x.npy"), "");
  EXPECT_EQ(files().size(), 4);
}

TEST_F(Saving, LeavesOtherFilesAndTheDraftsOfOtherWriters) {
  for (const char* name : {"model.checkpoint000001-group1-shard1of1.bin", ".a.weft-notes.tmp",
                           "model.0123456789abcdef-group1-shard1of1.bin.old"}) {
    writeFile(at(name), "");
  }
  Draft draft(at("x"), std::nullopt, "x");
  draft.write({"first"});
  draft.reveal();
  save(model, 1);
  for (int i = 0; i < 2; ++i) writeFile(at("x"), "second");
  draft.commit();
  EXPECT_EQ(readFile(at("x")), "first");
  EXPECT_EQ(files().size(), 3 + 3 + 1);
}

TEST_F(Saving, LeavesNothingOverWhenWritersRace) {
  const auto saveOften = [&](int value) {
    for (int i = 0; i < 10; ++i) save(model, value);
  };
  {
    const std::jthread other(saveOften, 1);
    saveOften(3);
  }
  EXPECT_NE(valueIn(model), 2);
  EXPECT_EQ(files().size(), 3);
}

TEST_F(Saving, GivesUpOnAFolderThatStaysLocked) {
  const FolderLock held(folder, "first");
  EXPECT_REFUSED(FolderLock(folder, "second", std::chrono::milliseconds(5)), "second", "locked");
}

TEST_F(Saving, MakesALoadThatItOvertakesStartAgainButNotForEver) {
  writeFile(model, "[]");
  int attempts = 0;
  const auto overtake = [&](int times) {
    attempts = 0;
    manifest::readStored(model, [&](const manifest::StoredModel&) {
      if (++attempts > times) return;
      std::filesystem::copy(model, at("next"));
      std::filesystem::rename(at("next"), model);
    });
  };
  overtake(2);
  EXPECT_EQ(attempts, 3);
  EXPECT_REFUSED(overtake(1000), "replaced during each of 100 attempts");
}

// tests/saved/README.md says how these were made, and so what they hold.
TEST_F(Saving, ResumesFromWhatVersion010Saved) {
  std::filesystem::copy(WEFT_ROOT "/tests/saved/0.1.0/cpp", folder);
  const Variable w = variable({0, 0}, {.name = "w"});
  const Variable unnamed = variable(0);
  loadVariables(model, {w, unnamed});
  EXPECT_SAME(w, {0.9, -1.9}, 1e-5);
  EXPECT_SAME(unnamed, 2.9, 1e-5);

  auto optimizer = train::adam(0.1);
  optimizer.setWeights(readWeights(at("optimizer.json")));
  optimizer.minimize([&] { return w.square().sum() + unnamed.square(); }, {w, unnamed});
  // Adam's second step, worked out in double precision.
  EXPECT_SAME(w, {0.800412, -1.800166}, 1e-5);
  EXPECT_SAME(unnamed, 2.800103, 1e-5);

  const size_t count = files().size();
  saveVariables(model, {w, unnamed}, {.shardBytes = 8});
  EXPECT_EQ(files().size(), count);
  EXPECT_SAME(readWeights(WEFT_ROOT "/tests/saved/0.1.0/node/model.json")["line/kernel"],
              {{0.9}, {-2.1}}, 1e-5);
}

}  // namespace
}  // namespace weft::test
