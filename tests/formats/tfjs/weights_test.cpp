// Weight files, against tfjs's own encoder and decoder, and damaged.
#include <fmt/format.h>
#include <weft/io.h>
#include <weft/weights.h>

#include <atomic>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "formats/tfjs/model_folder.h"
#include "ops/oracle.h"
#include "support.h"

namespace weft::test {
namespace {

class WeightFiles : public ModelFolder {
 protected:
  /// Runs weights.mjs, and reads what it writes.
  NamedTensors fromTfjs(const std::string& input = "") const {
    askTfjs(fmt::format("((await import('node:child_process')).execFileSync(process.execPath, "
                        "{}), [])",
                        nlohmann::json::array(
                            {WEFT_ROOT "/tests/formats/tfjs/weights.mjs", at("tfjs.json"), input})
                            .dump()),
            {});
    return readWeights(at("tfjs.json"));
  }

  /// Reads a manifest of one group, with a.bin holding `bytes`.
  NamedTensors readGroup(std::string_view weights, std::string_view bytes,
                         std::string_view paths = R"("a.bin")") const {
    writeFile(at("a.bin"), bytes);
    writeFile(model, fmt::format(R"({{"weightsManifest": [{{"paths": [{}], "weights": [{}]}}]}})",
                                 paths, weights));
    return readWeights(model);
  }
};

std::string weightSpec(std::string_view shape, std::string_view dtype, std::string_view more = "") {
  return fmt::format(R"({{"name": "w", "shape": {}, "dtype": "{}"{}}})", shape, dtype, more);
}

/// As in weights.mjs.
NamedTensors sampleWeights() {
  return {{"floats", tensor({{0.1, -2, kInf}, {kNaN, 1e-40, 3e38}})},
          {"flags", tensor({true, false, true})},
          {"texts", tensor({{"", "é"}, {std::string("a\0b", 3), "weft"}})},
          {"whole", ints(-16777217)},
          {"complex", complex({1, 2}, {3, 4})},
          {"empty", zeros({0, 3})}};
}

void expectSameWeights(const NamedTensors& actual, const NamedTensors& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_EQ(actual[i].name, expected[i].name);
    EXPECT_SAME(actual[i].tensor, expected[i].tensor) << expected[i].name;
  }
}

TEST_F(WeightFiles, HoldEveryDTypeInTheBytesThatTfjsWrites) {
  const NamedTensors all = sampleWeights();
  expectSameWeights(fromTfjs(), all);
  writeWeights(model, all);
  const auto group = nlohmann::json::parse(readFile(model))["weightsManifest"][0];
  EXPECT_EQ(readFile(at(group["paths"][0].get<std::string>())), readFile(at("tfjs.json.bin")));
  EXPECT_EQ(group["weights"], nlohmann::json::parse(readFile(at("tfjs.json")))[0]["weights"]);
}

TEST_F(WeightFiles, SplitIntoGroupsAndShardsThatTfjsReads) {
  const NamedTensors all = sampleWeights();
  const std::vector<NamedTensors> groups{NamedTensors(all.begin(), all.begin() + 3),
                                         NamedTensors(all.begin() + 3, all.end())};
  writeWeightGroups(model, groups, {.shardBytes = 7});
  EXPECT_EQ(files().size(), 1 + 8 + 3);  // The groups take 52 and 20 bytes.
  expectSameWeights(readWeights(model), all);
  expectSameWeights(fromTfjs(model), all);
  writeWeights(model, {});
  EXPECT_TRUE(readWeights(model).empty());
}

TEST_F(WeightFiles, QuantizeToWithinHalfAStepAndDecodeAsTfjsDoes) {
  const Tensor spread = concat({randomUniform({500}, -1, 3, DType::float32, 1), {-1, 3, 0}});
  const NamedTensors given{{"spread", spread},
                           {"far", spread + 100},
                           {"flat", {-5, -5}},
                           {"empty", zeros({0})},
                           {"whole", ints({70000, 1})}};
  for (const auto& [quantization, step] :
       {std::pair{Quantization::uint8, 4.0 / 255}, std::pair{Quantization::uint16, 4.0 / 65535},
        std::pair{Quantization::float16, 0x1p-4}}) {
    writeWeights(model, given, {.quantization = quantization});
    const NamedTensors read = readWeights(model);
    expectSameWeights(read, fromTfjs(model));
    constexpr double kRounding = 0x1p-18;  // Of a float32 near 100.
    for (const auto& [name, x] : given) EXPECT_SAME(read[name], x, step / 2 + kRounding) << name;
    EXPECT_SAME(read["spread"].slice(502), {0});
    EXPECT_FALSE(same(read["spread"], spread));
  }
}

TEST_F(WeightFiles, DecodeEveryHalfAndQuantizedIntegersAsTfjsDoes) {
  std::string halves;
  for (int bits = 0; bits < 65536; ++bits) {
    halves += {static_cast<char>(bits & 255), static_cast<char>(bits >> 8)};
  }
  const auto quantized = [](std::string_view how) {
    return fmt::format(R"(, "quantization": {{{}}})", how);
  };
  const NamedTensors all =
      readGroup(weightSpec("[65536]", "float32", quantized(R"("dtype": "float16")")), halves);
  expectSameWeights(all, fromTfjs(model));
  writeWeights(model, all, {.quantization = Quantization::float16});
  expectSameWeights(readWeights(model), all);

  const auto affine = quantized(R"("dtype": "uint8", "scale": 0.5, "min": -2)");
  EXPECT_SAME(readGroup(weightSpec("[3]", "int32", affine), "\1\3\5")["w"], ints({-1, 0, 1}));
  EXPECT_SAME(fromTfjs(model)["w"], ints({-1, 0, 1}));
}

TEST_F(WeightFiles, RoundHalvesToEven) {
  writeWeights(model, {{"w", {2049, 2051, 2049.01, 65519, 0x1p-25, 0x3p-25, -2047.9}}},
               {.quantization = Quantization::float16});
  EXPECT_SAME(readWeights(model)["w"], {2048, 2052, 2050, 65504, 0, 0x1p-23, -2048});
}

TEST_F(WeightFiles, StoreAnyByteButZeroAsTrue) {
  EXPECT_SAME(readGroup(weightSpec("[2]", "bool"), "\xff\2")["w"].cast(DType::int32), ints({1, 1}));
}

TEST_F(WeightFiles, MustHaveTheLengthThatTheManifestSays) {
  const std::string pair = weightSpec("[2]", "float32");
  const std::string shard = at("a.bin");
  EXPECT_REFUSED(readGroup(pair, "1234567"), model, "need 8 bytes", shard + " has 7");
  EXPECT_REFUSED(readGroup(pair, "123456789"), "need 8 bytes", shard + " has 9");
  EXPECT_REFUSED(readGroup(pair, "", R"("b.bin")"), "need 8 bytes",
                 at("b.bin") + " does not exist");
  EXPECT_REFUSED(readGroup(pair, "", R"(".")"), "it is a directory");
  EXPECT_REFUSED(readGroup(pair, "", ""), "need 8 bytes", "0 files have 0");
  writeFile(at("b.bin"), "12");
  EXPECT_REFUSED(readGroup(pair, "12345", R"("a.bin", "b.bin")"), "need 8 bytes", "2 files have 7",
                 "a.bin has 5", "b.bin has 2");

  const std::string text = weightSpec("[]", "string");
  const std::string three("\3\0\0\0", 4);
  EXPECT_SAME(readGroup(text, three + "abc")["w"], scalar("abc"));
  EXPECT_REFUSED(readGroup(text, three + "ab"), "need at least 7 bytes", "a.bin has 6");
  EXPECT_REFUSED(readGroup(text, three + "abcd"), "need 7 bytes", "a.bin has 8");
  EXPECT_REFUSED(readGroup(text, "\xff\xff\xff\xff"), "need at least 4294967299 bytes");
}

TEST_F(WeightFiles, NameEachFileOnce) {
  std::filesystem::create_directory(at("inner"));
  for (const char* other : {"a.bin", "./a.bin", "inner/../a.bin"}) {
    const std::string paths = fmt::format(R"("a.bin", "{}")", other);
    EXPECT_REFUSED(readGroup(weightSpec("[2]", "bool"), "1", paths), model, "more than once");
  }
  writeFile(model,
            R"([{"paths": ["a.bin"], "weights": [{"name": "a", "shape": [], "dtype": "bool"}]},
                       {"paths": ["a.bin"], "weights": [{"name": "b", "shape": [], "dtype": "bool"}]}])");
  EXPECT_REFUSED(readWeights(model), "'a.bin' more than once");
}

TEST_F(WeightFiles, MayBeLinksToOneFileButNotOverAndOver) {
  constexpr int kShardBytes = 1 << 18;
  std::string paths = R"("a.bin")";
  const auto readWith = [&](int count) {
    const std::string weight = weightSpec(fmt::format("[{}]", count * kShardBytes), "bool");
    return readGroup(weight, std::string(kShardBytes, '\1'), paths);
  };
  for (int count = 2; count <= 100; ++count) {
    std::filesystem::create_symlink("a.bin", at(std::to_string(count)));
    paths += fmt::format(R"(, "{}")", count);
    if (count == 3) {
      EXPECT_EQ(readWith(3)[0].tensor.size(), 3 * kShardBytes);
    }
  }
  EXPECT_REFUSED(readWith(100), model, "one file too many times", "'a.bin'");
}

TEST_F(WeightFiles, StayInsideTheManifestsFolder) {
  const std::string byte = weightSpec("[]", "bool");
  writeFile(root / "outside.bin", "1");
  std::filesystem::create_symlink("../outside.bin", at("link.bin"));
  for (const std::string& path : {std::string("../outside.bin"), std::string("x/../../outside.bin"),
                                  (root / "outside.bin").string(), std::string("a.bin\\u0000"),
                                  std::string(), std::string("link.bin")}) {
    EXPECT_REFUSED(readGroup(byte, "1", '"' + path + '"'), model, "the manifest's folder") << path;
  }
  std::filesystem::create_directory(at("inner"));
  writeFile(at("inner/b.bin"), "1");
  EXPECT_SAME(readGroup(byte, "", R"("./inner/b.bin")")["w"], true);
}

TEST_F(WeightFiles, AreReadAndWrittenThroughALinkToTheManifest) {
  writeWeights(model, {{"w", 1}});
  std::filesystem::create_symlink(model, root / "latest.json");
  EXPECT_SAME(readWeights(root / "latest.json")["w"], 1);
  writeWeights(root / "latest.json", {{"w", 2}});
  EXPECT_SAME(readWeights(model)["w"], 2);
  EXPECT_EQ(files().size(), 2);
}

TEST_F(WeightFiles, ReadTheSameWithAByteOrderMarkAndCarriageReturns) {
  writeFile(at("a.bin"), "1");
  writeFile(model, "\xef\xbb\xbf[{\"paths\": [\"a.bin\"],\r\n\"weights\": [\r\n" +
                       weightSpec("[1.0]", "bool", R"(, "note": "\"[[[\\")") + "]}]\r\n");
  EXPECT_SAME(readWeights(model)["w"], tensor({true}));
}

TEST_F(WeightFiles, RefuseAManifestThatMakesNoSense) {
  const auto refusesSpec = [&](const std::string& spec, const std::string& cause) {
    EXPECT_REFUSED(readGroup(spec, "1"), model, cause) << spec.substr(0, 100);
  };
  refusesSpec(weightSpec("[16777216, 16777216]", "float32"), "need 1125899906842624 bytes");
  refusesSpec(weightSpec("[1e14]", "string"), "need at least 400000000000000 bytes");
  refusesSpec(weightSpec("[4294967296, 4294967296]", "bool"), "past the limit");
  refusesSpec(weightSpec("[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "bool"), "rank 17");
  for (const char* shape : {"[-1]", "[0.5]", "[1e300]", "[null]", "[[1]]"}) {
    refusesSpec(weightSpec(shape, "bool"), "weight 'w': its shape has");
  }
  refusesSpec(weightSpec(std::string(1000000, '['), "bool"), "nests past the limit");
  refusesSpec(weightSpec("1", "bool"), "'shape', which must be an array");
  refusesSpec(weightSpec("[]", "int64"), "'int64' is not one of");
  refusesSpec(weightSpec("[]", "bool") + ',' + weightSpec("[0]", "bool"), "two weights are named");
  refusesSpec("7", "group 1: weight 1: it needs 'name'");
  refusesSpec("{", "not valid JSON");
  refusesSpec(weightSpec("[]", "float32", R"(, "quantization": {"dtype": "uint8"})"), "'scale'");
  refusesSpec(weightSpec("[]", "float32", R"(, "quantization": {"dtype": "int4"})"), "'int4'");
  refusesSpec(weightSpec("[]", "int32", R"(, "quantization": {"dtype": "float16"})"),
              "int32 can't be stored as float16");
  writeFile(model, "{}");
  EXPECT_REFUSED(readWeights(model), model, "'weightsManifest'");
  EXPECT_REFUSED(readWeights(at("none.json")), "none.json: it can't be read");
}

TEST_F(WeightFiles, SurviveASaveThatFails) {
  writeWeights(model, {{"w", {1, 2}}});
  const auto before = files();
  const NamedTensors fine{{"a", ones({5})}};
  const auto saveWith = [&](const NamedTensor& bad, Quantization quantization = {}) {
    writeWeightGroups(model, {fine, NamedTensors{bad}}, {.quantization = quantization});
  };
  EXPECT_REFUSED(saveWith({"a", 1}), "two weights are named 'a'");
  EXPECT_REFUSED(saveWith({"b", Tensor()}), "weight 'b'", "no value");
  EXPECT_REFUSED(saveWith({"\xff", 1}), "a name can't be written as JSON");
  EXPECT_REFUSED(saveWith({"b", kNaN}, Quantization::uint8), "weight 'b'", "nan");
  EXPECT_REFUSED(saveWith({"b", 65520}, Quantization::float16), "65520", "too large");
  EXPECT_REFUSED(writeWeights(model, fine, {.shardBytes = 0}), "shardBytes");
  EXPECT_REFUSED(writeWeights(at("missing/model.json"), fine), "missing/", "can't be written");
  EXPECT_EQ(files(), before);
  EXPECT_SAME(readWeights(model)["w"], {1, 2});
}

TEST_F(WeightFiles, ReplaceOnlyTheWeightsOfAModel) {
  writeFile(at("shared.bin"), "");
  writeFile(model, R"({"modelTopology": {"layers": [1]},
                       "weightsManifest": [{"paths": ["shared.bin"], "weights": []}]})");
  writeWeights(model, {{"w", ones({4})}}, {.shardBytes = 4});
  writeWeights(model, {{"w", 2}});
  EXPECT_EQ(nlohmann::json::parse(readFile(model))["modelTopology"].dump(), R"({"layers":[1]})");
  EXPECT_EQ(files().size(), 3);

  std::filesystem::copy(model, at("copy.json"));
  writeWeights(at("copy.json"), {{"w", 3}});
  EXPECT_SAME(readWeights(model)["w"], 2);

  for (const auto& [before, start] :
       {std::pair{R"({"modelTopology": 1})", R"({"modelTopology":1,)"},
        std::pair{R"({"signature": {"z": 1, "a": 2}})", R"({"signature":{"z":1,"a":2},)"},
        std::pair{"[]", R"([{"paths")"}, std::pair{"{ damaged", R"({"weightsManifest")"}}) {
    writeFile(model, before);
    writeWeights(model, {{"w", 4}});
    EXPECT_TRUE(readFile(model).starts_with(start)) << before;
    EXPECT_SAME(readWeights(model)["w"], 4);
  }
}

TEST_F(WeightFiles, ReplaceTheWeightsThatAreReadIfAModelListsThemTwice) {
  writeFile(model, R"({"weightsManifest": [], "b": {"z": 1, "a": 2}, "weightsManifest": []})");
  writeWeights(model, {{"w", 4}});
  EXPECT_SAME(readWeights(model)["w"], 4);
  EXPECT_TRUE(readFile(model).ends_with(",\"b\":{\"z\":1,\"a\":2}}\n"));
}

TEST_F(WeightFiles, AreWholeToAReaderWhileTheyAreSaved) {
  const auto save = [&](int value) {
    writeWeights(model, {{"w", fill({4}, value)}}, {.shardBytes = 8});
  };
  save(0);
  std::atomic<bool> isDone = false;
  const std::jthread saver([&] {
    for (int i = 1; i <= 20; ++i) save(i);
    isDone = true;
  });
  do {
    const Tensor w = readWeights(model)["w"];
    ASSERT_TRUE(same(min(w), max(w)));
  } while (!isDone);
}

TEST_F(WeightFiles, LoadIntoAllTheVariablesOrNone) {
  saveVariables(model, {variable({1, 2}, {.name = "w"}), variable(3)});
  const Variable w = variable({0, 0}, {.name = "w"});
  const Variable second = variable(0);
  EXPECT_REFUSED(loadVariables(model, {w, variable(0, {.name = "b"})}), "no weight named 'b'");
  EXPECT_REFUSED(loadVariables(model, {w, variable({0, 0, 0})}), "weight '1'", "[]", "[3]");
  EXPECT_SAME(w, {0, 0});
  loadVariables(model, {w, second});
  EXPECT_SAME(w, {1, 2});
  EXPECT_SAME(second, 3);
}

}  // namespace
}  // namespace weft::test
