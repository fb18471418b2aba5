// Damaged input. tests/command checks the formats themselves against NumPy.
#include <weft/npz.h>

#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

using Decode = std::function<void(std::string_view bytes, std::string_view source)>;

void expectErrorsNotCrashes(const std::string& whole, const Decode& decode) {
  for (size_t length = 0; length < whole.size(); ++length) {
    EXPECT_REFUSED(decode(whole.substr(0, length), "cut"), "cut: ") << length;
  }
  Random random(1);
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = whole;
    bytes[random.between(0, std::ssize(bytes) - 1)] =
        static_cast<char>(random.oneIn(2) ? random.between(0, 255) : random.between('(', '9'));
    try {
      decode(bytes, "changed");
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("changed: ")) << error.what();
    }
  }
}

TEST(Files, DamagedNpzAndSafetensorsAreErrors) {
  const NamedTensors tensors{{"a", range(0, 6).reshape({2, 3})}, {"b", tensor({true, false})}};
  for (const bool compress : {false, true}) {
    expectErrorsNotCrashes(encodeNpz(tensors, {compress}),
                           [](auto bytes, auto source) { decodeNpz(bytes, {}, source); });
  }
  expectErrorsNotCrashes(encodeSafetensors(tensors, {{"key", "value"}}), decodeSafetensors);
}

TEST(Files, DamagedNpyIsAnError) {
  const Tensor x = range(0, 6).reshape({2, 3});
  EXPECT_SAME(decodeNpy(encodeNpy(x)), x);
  expectErrorsNotCrashes(encodeNpy(x), [](auto bytes, auto source) { decodeNpy(bytes, source); });
}

TEST(Files, DamagedJsonIsAnError) {
  expectErrorsNotCrashes("[[1, 2.5e3], [-3, true]]",
                         [](auto text, auto source) { decodeJson(text, source); });
}

TEST(Files, JsonTakesItsShapeAndDTypeFromAllOfItsText) {
  EXPECT_SAME(decodeJson("[[true, false], [2.5, -1]]"), tensor({{1, 0}, {2.5, -1}}));
  EXPECT_SAME(decodeJson("[[true], [false]]"), tensor({true, false}).reshape({2, 1}));
  EXPECT_SAME(decodeJson(R"(["a,b", "]"])"), tensor({"a,b", "]"}));
  EXPECT_SAME(decodeJson("[[[], []]]"), zeros({1, 2, 0}));
  EXPECT_SAME(decodeJson("7"), 7);
  for (const char* text : {"[[1], [2, 3]]", "[1, [2]]", "[[1], 2]", "[[], [1]]", "[[1], []]",
                           "[[], 1]", "[1, []]", "[[], [[]]]", "[[[]], []]"}) {
    EXPECT_REFUSED(decodeJson(text), "ragged") << text;
  }
  EXPECT_REFUSED(decodeJson(R"([1, "a"])"), "mixes strings with float32");
}

TEST(Files, AnEmptyArrayOfVastShapePrintsInALine) {
  EXPECT_EQ(decodeNpy(encodeNpy(zeros({20, 20, 20, 20, 20, 20, 20, 20, 0}))).toString(),
            "Tensor\n    []");
}

}  // namespace
}  // namespace weft::test
