// Damaged input. command_test.py checks the formats themselves against NumPy.
#include <weft/io.h>

#include "support.h"
#include "table/reference.h"

namespace weft::test {
namespace {

using Decode = Tensor (*)(std::string_view, std::string_view);

void expectErrorsNotCrashes(const std::string& whole, Decode decode) {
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

TEST(Files, DamagedNpyIsAnError) {
  const Tensor x = range(0, 6).reshape({2, 3});
  EXPECT_SAME(decodeNpy(encodeNpy(x)), x);
  expectErrorsNotCrashes(encodeNpy(x), decodeNpy);
}

TEST(Files, DamagedJsonIsAnError) {
  expectErrorsNotCrashes("[[1, 2.5e3], [-3, true]]", decodeJson);
}

}  // namespace
}  // namespace weft::test
