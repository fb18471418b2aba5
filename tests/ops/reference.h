// Arrays of doubles with plain scalar loops over them: the independent side of every comparison.
#pragma once

#include <weft/weft.h>

#include <functional>
#include <random>

namespace weft::test {

using Index = std::vector<int64_t>;

/// The bits of a float dtype's significand, and its range.
struct FloatFormat {
  int bits;
  int maxExponent;

  double ulpAt(double x) const;
  double round(double x) const;
};

bool isFloat(DType dtype);
FloatFormat formatOf(DType dtype);

/// The dtype itself if tfjs and the shaders have it, and otherwise float32 or int32.
DType nearestInTfjs(DType dtype);
inline bool isInTfjs(DType dtype) { return nearestInTfjs(dtype) == dtype; }

/// An array of any dtype but complex64. An int64 beyond 2^53 is rounded.
struct Ref {
  Shape shape;
  DType dtype = DType::float32;
  std::vector<double> values;
  std::vector<double> slack =
      {};  ///< The error allowed in each value, if the op's own bound isn't.
  std::vector<std::string> strings = {};  ///< In place of `values`, if the dtype is string.

  /// Reads as if broadcast: extra leading indices, and those on axes of length 1, are ignored.
  double at(const Index& index) const;
  Tensor toTensor() const;
};

using Refs = std::vector<Ref>;

Tensors tensorsOf(const Refs& refs);

/// Each complex tensor replaced by its real and its imaginary part.
Tensors inParts(const Tensors& tensors);

/// The tensors as arrays of doubles, and complex ones in two parts.
Refs refsOf(const Tensors& tensors);

std::string describe(const Refs& inputs);

/// The array that has `valueAt(index)` at each index.
Ref tabulate(const Shape& shape, DType dtype, const std::function<double(const Index&)>& valueAt);

Shape broadcastOf(const Refs& refs);

struct Interval {
  double low = -3;
  double high = 3;
};

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// From `low` to `high`, both included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  bool oneIn(int n) { return between(1, n) == 1; }
  double inside(Interval range) {
    return range.low + (range.high - range.low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }

  /// Of rank `minRank` to 8, with about `size` elements or fewer. Some have an empty axis.
  Shape shape(int64_t size, int minRank = 0, bool mayBeEmpty = true);

  /// A shape that broadcasts to `shape`.
  Shape within(const Shape& shape);

  Ref array(const Shape& shape, DType dtype, Interval range = {});

  /// 0 to count - 1, shuffled.
  Index permutation(int64_t count);

 private:
  std::mt19937_64 engine_;
};

}  // namespace weft::test
