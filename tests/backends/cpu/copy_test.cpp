// The kernels that move elements, at sizes around each width of a move and each kind of tile.
#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

Ref movedValues(const Shape& shape, DType dtype) {
  return Random(shape.elements()).array(shape, dtype);
}

class Moving : public Engine, public testing::WithParamInterface<DType> {
 protected:
  void SetUp() override { setNumThreads(kHasThreads ? 3 : 1); }

  /// In bools and in words, these reach each piece of a row's copy.
  static constexpr std::array kWidths{1,  2,  3,  4,  5,  7,   8,   9,  16,
                                      17, 31, 32, 33, 65, 127, 128, 513};
};

TEST_P(Moving, ConcatenatesAndSlicesRowsOfAnyWidth) {
  const auto check = [](int64_t rows, int64_t width) {
    const Ref whole = movedValues({rows, 2 * width + 1}, GetParam());
    Tensors parts;
    for (const auto& [first, count] : {std::array<int64_t, 2>{0, width}, {width, width + 1}}) {
      const auto inPart = [&, left = first](const Index& i) {
        return whole.at({i[0], left + i[1]});
      };
      parts.push_back(tabulate({rows, count}, GetParam(), inPart).toTensor());
      EXPECT_SAME(slice(whole.toTensor(), {0, first}, {-1, count}), parts.back()) << width;
    }
    EXPECT_SAME(concat(parts, 1), whole.toTensor()) << width;
  };
  for (const int64_t width : kWidths) check(5, width);
  check(1400, 1);
  check(5, 2048);
}

TEST_P(Moving, PadsRowsOfAnyWidth) {
  const auto check = [](const Shape& shape, const std::vector<std::array<int64_t, 2>>& margins) {
    const Ref x = movedValues(shape, GetParam());
    Shape padded = shape;
    for (int axis = 0; axis < shape.rank(); ++axis)
      padded[axis] += margins[axis][0] + margins[axis][1];
    const Ref expected = tabulate(padded, GetParam(), [&](Index i) {
      for (int axis = 0; axis < shape.rank(); ++axis) {
        i[axis] -= margins[axis][0];
        if (i[axis] < 0 || i[axis] >= shape[axis]) return 1.0;
      }
      return x.at(i);
    });
    EXPECT_SAME(pad(x.toTensor(), margins, 1), expected.toTensor()) << shape;
  };
  for (const int64_t width : kWidths) check({3, width}, {{1, 2}, {width / 2, 3}});
  check({3, 700, 3}, {{1, 1}, {300, 2}, {0, 1}});
  check({2, 4097}, {{0, 1}, {5000, 1}});
  check({5}, {{2, 9000}});
  check({2, 0, 3}, {{0, 0}, {1, 2}, {1, 0}});
}

TEST_P(Moving, TransposesMatricesOfAnySize) {
  const auto check = [](int64_t rows, int64_t columns) {
    const Ref x = movedValues({2, rows, columns}, GetParam());
    const Ref expected = tabulate({2, columns, rows}, GetParam(), [&](const Index& i) {
      return x.at({i[0], i[2], i[1]});
    });
    EXPECT_SAME(transpose(x.toTensor(), {0, 2, 1}), expected.toTensor()) << x.shape;
  };
  for (const int64_t rows : {2, 3, 4, 5, 8, 35}) {
    for (const int64_t columns : {2, 3, 4, 5, 7, 131}) check(rows, columns);
  }
  check(1030, 3);
  check(3, 1400);
}

INSTANTIATE_TEST_SUITE_P(Of, Moving, testing::Values(DType::boolean, DType::float32),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace weft::test
