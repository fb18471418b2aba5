// What the importer makes of a file's structure, sound or not.
#include <weft/io.h>

#include <filesystem>
#include <fstream>

#include "formats/onnx/onnx.h"
#include "formats/onnx/writer.h"
#include "ops/reference.h"
#include "support.h"

namespace weft::test::onnx {
namespace {

namespace fs = std::filesystem;

Tensor constantOf(const std::string& initializer, uint32_t tag = 5) {
  return load(model(graph({}, {"w"}, {}) + field(tag, initializer))).execute({})["w"];
}

TEST(OnnxFiles, NodesMayComeInAnyOrderButNotInACycle) {
  const Model sorted = load(chain(
      {node("Add", {"b", "a"}, {"y"}), node("Neg", {"a"}, {"b"}), node("Relu", {"x"}, {"a"})}));
  EXPECT_SAME(sorted.execute({{"x", tensor({-1, 2})}}, {{"b"}})["b"], tensor({0, -2}));
  EXPECT_REFUSED(load(chain({node("Add", {"x", "a"}, {"y"}), node("Neg", {"y"}, {"a"})})),
                 "node 'y' (Add)", "cycle");
  const std::string reads = graph({}, {"y"}, {});
  EXPECT_REFUSED(load(chain({node("If", {"x"}, {"y"},
                                  {graphAttribute("then_branch", reads),
                                   graphAttribute("else_branch", reads)})})),
                 "node 'y' (If)", "cycle");
}

TEST(OnnxFiles, AnInconsistentOneNamesTheNodeAndTheCause) {
  const std::string relu = node("Relu", {"x"}, {"y"});
  EXPECT_REFUSED(load(chain({node("Add", {"x", "z"}, {"y"})})), "node 'y' (Add)",
                 "nothing gives the tensor 'z'");
  EXPECT_REFUSED(load(chain({node("Add", {"x"}, {"y"})})), "node 'y' (Add)", "input 2 is missing");
  EXPECT_REFUSED(load(chain({relu, relu})), "node 'y' (Relu)", "'y' is given twice");
  EXPECT_REFUSED(load(chain({node("Concat", {"x"}, {"y"})})), "(Concat)", "'axis' is missing");
  EXPECT_REFUSED(load(chain({node("Concat", {"x"}, {"y"}, {textAttribute("axis", "0")})})),
                 "'axis' has the wrong type");
  EXPECT_REFUSED(load(chain({relu}, {floats("w", {3}, {1, 2})})), "initializer 'w'",
                 "12 bytes, but there are 8");
  EXPECT_REFUSED(load(chain({relu}, {floats("w", {-1}, {})})), "initializer 'w'", "[-1]");
  const Model mixed = load(chain({node("Add", {"x", "w"}, {"y"})}, {longs("w", {}, {1})}));
  EXPECT_REFUSED(mixed.predict(1), "node 'y' (Add)", "float32 and int64");
}

TEST(OnnxFiles, AllThatIsUnsupportedIsListedAtOnce) {
  const std::string inner = graph({}, {"e"}, {node("Bar", {"x"}, {"e"})});
  EXPECT_REFUSED(load(chain({node("some.Foo", {"x"}, {"a"}),
                             node("Relu", {"a"}, {"b"}, {integerAttribute("slope", 1)}),
                             node("Resize", {"b"}, {"c"}, {textAttribute("mode", "lanczos")}),
                             node("Cast", {"c"}, {"d"}, {integerAttribute("to", 13)}),
                             node("Baz", {"d"}, {"y"}, {graphAttribute("body", inner)})})),
                 "node 'a' (some.Foo)", "(Relu): the attribute 'slope'", "mode 'lanczos'", "uint64",
                 "node 'e' (Bar)", "(Baz)");
}

TEST(OnnxFiles, OnlyOpsThatDifferAreRefusedInOtherOpsets) {
  const auto in = [](int opset, const std::string& type) {
    return load(model(graph({"x"}, {"y"}, {node(type, {"x"}, {"y"})}), {}, opset));
  };
  for (const int opset : {1, 99}) EXPECT_SAME(in(opset, "Relu").predict(-3), 0);
  EXPECT_REFUSED(in(4, "Reshape"), "from opset 5 on");
  EXPECT_REFUSED(in(99, "DFT"), "up to opset 26");
}

TEST(OnnxFiles, TensorsAreListedPackedOrSparse) {
  EXPECT_SAME(constantOf(header("w", kFloat, {2}) + field(4, bytesOf({1.5, -2}))),
              tensor({1.5, -2}));
  EXPECT_SAME(constantOf(header("w", kFloat16, {1}) + number(5, 0xc100)),
              tensor({-2.5}, "float16"));
  EXPECT_SAME(constantOf(header("w", kBool, {2}) + field(9, {'\7', '\0'})), tensor({true, false}));
  constexpr int kInt4 = 22;
  constexpr int kFloat8E4M3 = 17;
  EXPECT_SAME(constantOf(header("w", kInt4, {3}) + field(9, "\x87\x0f")),
              tensor({7, -8, -1}, "int8"));
  EXPECT_SAME(constantOf(header("w", kFloat8E4M3, {3}) + field(9, "\x7e\x81\x7f")),
              tensor({448, -0x1p-9, kNaN}, "bfloat16"));

  const auto sparse = [](const std::string& indices, const Longs& shape) {
    return constantOf(field(1, floats("w", {2}, {5, 6})) + field(2, indices) + numbers(3, shape),
                      15);
  };
  EXPECT_SAME(sparse(longs("", {2}, {1, 2}), {2, 2}), tensor({{0, 5}, {6, 0}}));
  EXPECT_SAME(sparse(longs("", {2, 2}, {0, 0, 1, 1}), {2, 2}), tensor({{5, 0}, {0, 6}}));
  EXPECT_REFUSED(sparse(longs("", {2, 2}, {0, 2, 1, 1}), {2, 2}), "2 is outside [2,2]");
  EXPECT_REFUSED(sparse(longs("", {2}, {1, 2}), {1 << 20, 1 << 10}), "more than 256 MiB");
}

TEST(OnnxFiles, FunctionsTakeAttributesAndMayCallOthers) {
  const std::string reference = field(1, "axis") + number(20, 2) + field(21, "along");
  const Texts functions{
      function("Twice", {node("Concat", {"x", "x"}, {"y"}, {reference})}) +
          field(11, integerAttribute("along", 0)),
      function("Both", {node("local.Twice", {"x"}, {"a"}),
                        node("local.Twice", {"a"}, {"y"}, {integerAttribute("along", 1)})}),
      field(1, "Same") + field(4, "x") + field(5, "x") + field(10, "local")};
  const Model both = load(model(
      graph({"x"}, {"y"}, {node("local.Both", {"x"}, {"a"}), node("local.Same", {"a"}, {"y"})}),
      functions));
  EXPECT_SAME(both.predict(reshape({1, 2}, {1, 2})), tensor({{1, 2, 1, 2}, {1, 2, 1, 2}}));
}

TEST(OnnxFiles, NestingAndExpansionAreLimited) {
  const std::string calls = graph({"x"}, {"y"}, {node("local.F", {"x"}, {"y"})});
  EXPECT_REFUSED(load(model(calls, {function("F", {node("local.F", {"x"}, {"y"})})})),
                 "more than 64 deep");
  std::string nested = graph({}, {"x"}, {});
  for (int i = 0; i < 100; ++i)
    nested = graph({}, {"y"}, {node("If", {"x"}, {"y"}, {graphAttribute("then_branch", nested)})});
  EXPECT_REFUSED(load(model(nested + field(11, field(1, "x")))), "more than 64 deep");

  // Each calls the next twice, so there would be 2^40 nodes. Their notes make them few enough.
  const std::string note = field(6, std::string(1 << 15, ' '));
  Texts functions;
  std::string name = "F";
  for (; name.size() <= 40; name += 'F') {
    const std::string next = "local." + name + 'F';
    functions.push_back(
        function(name, {node(next, {"x"}, {"a"}) + note, node(next, {"a"}, {"y"})}));
  }
  functions.push_back(function(name, {node("Neg", {"x"}, {"y"})}));
  EXPECT_REFUSED(load(model(calls, functions)), "more than 256 MiB");
}

class OnnxExternalData : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "weft-onnx-XXXXXX";
    root = mkdtemp(pattern.data());
    fs::create_directories(root / "model/data");
    for (const char* name : {"secret", "model/data/w"}) writeFile(root / name, bytesOf({1, 2, 3}));
  }
  void TearDown() override { fs::remove_all(root); }

  Model loadWith(const std::string& location, const std::string& offset = "4") const {
    const std::string weight = header("w", kFloat, {2}) + number(14, 1) +
                               fields(13, {field(1, "location") + field(2, location),
                                           field(1, "offset") + field(2, offset)});
    writeFile(root / "model/m.onnx", chain({node("Mul", {"x", "w"}, {"y"})}, {weight}));
    return loadModel(root / "model/m.onnx");
  }

  fs::path root;
};

TEST_F(OnnxExternalData, IsReadOnce) {
  const Model loaded = loadWith("./data/w");
  EXPECT_REFUSED(load(readFile(root / "model/m.onnx")), "'./data/w'", "loaded by its path");
  std::ofstream(root / "model/data/w") << "............";
  fs::remove_all(root / "model");
  EXPECT_SAME(loaded.predict(10), tensor({20, 30}));
}

TEST_F(OnnxExternalData, MustBeThere) {
  EXPECT_REFUSED(loadWith("data/w", "8"), "initializer 'w'", "has only 12");
  EXPECT_REFUSED(loadWith("data/w", "-4"), "offset '-4'");
  EXPECT_REFUSED(loadWith("data/v"), "data/v", "No such file");
}

TEST_F(OnnxExternalData, StaysInTheFolder) {
  fs::create_symlink("../secret", root / "model/link");
  fs::create_directory_symlink("..", root / "model/up");
  for (const std::string& location :
       Texts{"../secret", "data/../../secret", root / "secret", "link", "up/secret"}) {
    EXPECT_REFUSED(loadWith(location), "leads out of the model's folder") << location;
  }
  fs::create_symlink("data/w", root / "model/inside");
  EXPECT_SAME(loadWith("inside").predict(1), tensor({2, 3}));
}

/// Between them, these have each kind of message that the reader knows.
Texts sampleFiles() {
  const std::string body =
      graph({"i", "on", "s"}, {"on", "t", "s"}, {node("Add", {"s", "x"}, {"t"})});
  const std::string shape = field(1, number(1, 2)) + field(1, field(2, "n"));
  return {
      chain({node("Reshape", {"x", "s"}, {"a"}),
             node("Conv", {"a", "w"}, {"b"}, {listAttribute("pads", {1, 1})}),
             node("MaxPool", {"b"}, {"y"},
                  {listAttribute("kernel_shape", {2}), textAttribute("auto_pad", "SAME_LOWER")})},
            {longs("s", {3}, {1, 2, -1}), floats("w", {1, 2, 1}, {1, 2})}),
      chain({node("Constant", {}, {"n"}, {tensorAttribute("value", longs("", {}, {2}))}),
             node("Loop", {"n", "", "x"}, {"y", "z"}, {graphAttribute("body", body)})}),
      model(graph({}, {"y"}, {node("local.F", {"x"}, {"a"}), node("Gather", {"a", "w"}, {"y"})}) +
                field(11, field(1, "x") + field(2, field(1, number(1, kFloat) + field(2, shape)))) +
                field(15, field(1, longs("w", {1}, {1})) + field(2, longs("", {1}, {0})) +
                              number(3, 2)),
            {function("F", {node("Softmax", {"x"}, {"y"}, {integerAttribute("axis", 0)})})}),
  };
}

TEST(OnnxFiles, DamagedOnesAreErrors) {
  const Tensor x = ones({2, 3});
  Random random(1);
  for (const std::string& whole : sampleFiles()) {
    EXPECT_GT(load(whole).predict(x).size(), 0);
    for (size_t length = 0; length < whole.size(); ++length) {
      EXPECT_REFUSED(
          weft::onnx::importModel({"cut", std::string_view(whole).substr(0, length), {}}), "cut: ");
    }
    for (int round = 0; round < 600; ++round) {
      std::string bytes = whole;
      bytes[random.between(0, std::ssize(bytes) - 1)] = static_cast<char>(random.between(0, 127));
      try {
        load(bytes).predict(x).toString();
      } catch (const Error& error) {
        EXPECT_NE(std::string_view(error.what()).find(": "), std::string_view::npos);
      }
    }
  }
}

/// tests/fuzz/run.py asks for this.
TEST(OnnxFiles, DISABLED_WritesSeeds) {
  int count = 0;
  for (const std::string& file : sampleFiles()) writeFile(std::to_string(count++), file);
}

}  // namespace
}  // namespace weft::test::onnx
