#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "support.h"

namespace weft::test {
namespace {

/// Elements that count up from 0 to 96 again and again, and end where reading is a fault.
template <class T>
class Fenced {
 public:
  explicit Fenced(int64_t count) : count_(count) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    bytes_ = (count * sizeof(T) / page + 2) * page;
    map_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::byte* fence = static_cast<std::byte*>(map_) + bytes_ - page;
    mprotect(fence, page, PROT_NONE);
    first_ = reinterpret_cast<T*>(fence) - count;
    for (int64_t i = 0; i < count; ++i) first_[i] = static_cast<T>(i % 97);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(map_, bytes_); }

  T* data() const { return first_; }
  std::span<T> all() const { return {first_, static_cast<size_t>(count_)}; }

 private:
  int64_t count_;
  size_t bytes_;
  void* map_;
  T* first_;
};

/// The same elements in a tensor's own memory.
Tensor counting(const Shape& shape, DType dtype = DType::float32) {
  std::vector<int> values(shape.elements());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int>(i % 97);
  return tensor(values, shape, dtype);
}

class Borrowing : public OnEveryDevice {};
WEFT_TEST_ON(Borrowing, devices());
class BorrowingOnCpu : public Engine {};

TEST_P(Borrowing, NothingReadsPastTheMemory) {
  using Op = std::function<Tensor(const Tensor&)>;
  const std::vector<Op> ops{[](const Tensor& x) { return x * 2 + 1; },
                            [](const Tensor& x) { return x + x; },
                            [](const Tensor& x) { return x.sum(); },
                            [](const Tensor& x) { return x.max(0); },
                            [](const Tensor& x) { return x.argMin(1); },
                            [](const Tensor& x) {
                              return x + ones({2, 1, 1});
                            },
                            [](const Tensor& x) { return x.expandDims(-1) + ones({3}); },
                            [](const Tensor& x) { return x.transpose(); },
                            [](const Tensor& x) { return x[-1] * 3; },
                            [](const Tensor& x) { return x[Range{1}].sum(1); },
                            [](const Tensor& x) {
                              return matMul(x.toFloat(), ones({x.shape()[1], 2}));
                            }};
  const auto check = [&]<class T>(T /*type*/) {
    for (const Shape& shape : {Shape{2, 3}, Shape{411, 5}, Shape{3, 1367}}) {
      const Fenced<T> memory(shape.elements());
      for (const Op& op : ops) {
        EXPECT_SAME(op(borrow(memory.data(), shape)), op(counting(shape, kDTypeOf<T>)))
            << kDTypeOf<T> << shape << &op - ops.data();
      }
    }
  };
  check(float{});
  check(uint8_t{});
  if (!GetParam().isCpu()) return;
  check(double{});
  check(int16_t{});
}

TEST_P(Borrowing, WhatOutlivesTheBorrowKeepsItsValue) {
  for (const bool isStrided : {false, true}) {
    const Shape shape{50, 60};
    const Tensor own = isStrided ? counting({60, 50}).transpose() : counting(shape);
    Tensors kept;
    std::optional<Variable> variable;
    {
      const Fenced<float> memory(shape.elements());
      const auto x = borrow(memory.data(), shape, isStrided ? PerAxis{1, 50} : PerAxis{});
      const Borrowed copy = x;  // NOLINT(performance-unnecessary-copy-initialization)
      kept = {copy, x.reshape({-1}), x * 2 + 1, x[7], x[Range{10}][Range{5}], x.mean()};
      variable.emplace(x);
    }
    const Tensors expected{own, own.reshape({-1}), own * 2 + 1, own[7], own[Range{15}], own.mean()};
    for (size_t i = 0; i < kept.size(); ++i) EXPECT_SAME(kept[i], expected[i]) << i;
    EXPECT_SAME(*variable, own);
  }
}

TEST_P(Borrowing, TheTapeOutlivesTheBorrow) {
  const auto loss = [](const Tensor& w) {
    const Fenced<float> memory(2000);
    return sum(w * borrow(memory.data(), {2000}));
  };
  EXPECT_SAME(grad(loss)(ones({2000})), counting({2000}));
}

TEST_P(Borrowing, CopyToConvertsSaturatesAndStaysWithinTheSpan) {
  for (const int64_t size : {1, 5, 300, 4099}) {
    const Fenced<uint8_t> bytes(size);
    const Fenced<float> floats(size);
    const Fenced<double> doubles(size);
    const Tensor y = counting({size}) * 4.5 - 100;
    copyTo(y, bytes.all());
    copyTo(y, floats.all());
    copyTo(y, doubles.all());
    for (int64_t i = 0; i < size; ++i) {
      const double value = static_cast<double>(i % 97) * 4.5 - 100;
      ASSERT_EQ(bytes.all()[i], static_cast<uint8_t>(std::clamp(value, 0.0, 255.0)));
      ASSERT_EQ(floats.all()[i], value);
      ASSERT_EQ(doubles.all()[i], value);
    }
  }
}

TEST_P(Borrowing, CopyToMayOverwriteWhatIsBorrowed) {
  for (const int64_t shift : {0, 1, 1500}) {
    const Fenced<uint8_t> memory(3000 + shift);
    const auto frame = borrow(memory.data(), {3000});
    const Tensor brighter = frame + 200;
    copyTo(brighter, memory.all().subspan(shift));
    for (int i = 0; i < 3000; ++i) ASSERT_EQ(memory.all()[i + shift], std::min(i % 97 + 200, 255));
    EXPECT_SAME(frame, counting({3000}, DType::uint8));
    EXPECT_SAME(brighter, counting({3000}, DType::uint8) + 200);
  }
}

TEST_F(BorrowingOnCpu, CopiesNothingThatNothingNeeds) {
  const Fenced<uint8_t> in(30000);
  std::vector<uint8_t> out(30000);
  const auto run = profile([&] {
    const auto frame = borrow(in.data(), {100, 100, 3});
    EXPECT_EQ(frame.data<uint8_t>().data(), in.data());
    const Tensor row = frame[2];
    EXPECT_EQ(row.data<uint8_t>().data(), in.data() + 600);
    copyTo(frame * 2, std::span(out));
    return max(frame);
  });
  EXPECT_LT(run.peakBytes, 100);
  EXPECT_EQ(out[29999], 29999 % 97 * 2);
}

TEST_F(BorrowingOnCpu, ALongResultGoesToAnyAddress) {
  constexpr int64_t kSize = 6 << 20;  // Enough to be written around the cache.
  std::vector<float> out(kSize + 2);
  for (const int shift : {0, 1}) {
    copyTo(fill({kSize}, 3 + shift), std::span(out).subspan(shift, kSize));
    EXPECT_EQ(std::ranges::count(out, static_cast<float>(3 + shift)), kSize);
  }
}

TEST_F(BorrowingOnCpu, StridesGoInAndOut) {
  const Shape shape{37, 9, 3};
  const std::vector<Shape> layouts{
      {32, 3, 1}, {-32, 3, -1}, {1, 37, 333}, {3, 120, 1}, {60, -6, 2}};
  for (const Shape& strides : layouts) {
    std::vector<int64_t> places;
    for (int64_t i = 0; i < shape.elements(); ++i) {
      places.push_back(i / 27 * strides[0] + i / 3 % 9 * strides[1] + i % 3 * strides[2]);
    }
    const auto [lowest, highest] = std::ranges::minmax(places);
    const Fenced<float> in(highest - lowest + 1);
    std::vector<float> expected;
    expected.reserve(places.size());
    std::vector<float> written(in.all().size(), -1);
    for (const int64_t place : places) {
      expected.push_back(written[place - lowest] = in.all()[place - lowest]);
    }
    const auto x = borrow(in.data() - lowest, shape, strides);
    EXPECT_EQ(x.toVector<float>(), expected) << strides;
    const Fenced<float> out(highest - lowest + 1);
    std::ranges::fill(out.all(), -1);
    copyTo(x, out.all(), strides);
    EXPECT_TRUE(std::ranges::equal(out.all(), written)) << strides;
  }
  const float value = 7;
  EXPECT_SAME(borrow(&value, {2, 2}, {0, 0}), fill({2, 2}, 7));
}

TEST_F(BorrowingOnCpu, AnyByteButZeroIsTrue) {
  const std::array<uint8_t, 4> mask{0, 255, 2, 1};
  const auto* bools = reinterpret_cast<const bool*>(mask.data());
  EXPECT_EQ(sum(borrow(bools, {4})).item<int>(), 3);
  EXPECT_EQ(sum(borrow(bools + 1, {2}, {2})).item<int>(), 2);
}

TEST_F(BorrowingOnCpu, ABorrowMovesAndIsReplaced) {
  std::vector<float> first(2000, 1);
  const std::vector<float> second(2000, 2);
  auto frame = borrow(first.data(), {2000});
  const Tensor before = frame + 1;
  frame = borrow(second.data(), {2000});
  std::ranges::fill(first, 9);
  Borrowed moved = std::move(frame);
  EXPECT_EQ(moved.data<float>().data(), second.data());
  moved = moved * before;
  EXPECT_SAME(moved, fill({2000}, 4));
}

TEST_F(BorrowingOnCpu, BadArgumentsAreRefused) {
  std::vector<float> six(6);
  const Tensor x = ones({2, 3});
  EXPECT_REFUSED((void)borrow<float>(nullptr, {2}), "borrow", "null");
  EXPECT_REFUSED((void)borrow(six.data(), {-6}), "borrow", "negative");
  EXPECT_REFUSED((void)borrow(six.data(), {2, 3}, {1}), "borrow", "1 strides", "[2,3]");
  EXPECT_REFUSED((void)borrow(six.data(), {2, 3}, {INT64_MIN, 1}), "borrow", "reaches further");
  EXPECT_REFUSED(copyTo(ones({5}), std::span(six)), "copyTo", "5 elements", "has 6");
  EXPECT_REFUSED(copyTo(x, std::span(six), {4, 1}), "copyTo", "7 elements", "has 6");
  EXPECT_REFUSED(copyTo(x, std::span(six), {2, 1}), "copyTo", "overlap");
  EXPECT_REFUSED(copyTo(Tensor(), std::span(six)), "copyTo", "no value");
  EXPECT_REFUSED(copyTo(zeros({6}, "string"), std::span(six)), "copyTo", "string");
  EXPECT_EQ(borrow<float>(nullptr, {0, 3}).shape(), (Shape{0, 3}));
}

TEST_F(BorrowingOnCpu, AMovedVectorIsTakenOver) {
  const int64_t before = memory().numBytes;
  {
    std::vector<float> values(3000, 2);
    const float* address = values.data();
    const Tensor x = tensor(std::move(values), {30, 100});
    EXPECT_EQ(memory().numBytes - before, 12000);
    EXPECT_EQ(x.data<float>().data(), address);
    EXPECT_SAME(matMul(x, ones({100, 1})), fill({30, 1}, 200));
    EXPECT_EQ(address[2999], 2);

    std::vector<double> doubles{0.1, 0.2};
    EXPECT_EQ(tensor(std::vector(doubles), {2}).dtype(), DType::float32);
    const double* exact = doubles.data();
    const Tensor wide = tensor(std::move(doubles), {2}, DType::float64);
    EXPECT_EQ(wide.data<double>().data(), exact);
    EXPECT_SAME(tensor(std::vector<std::string>{"a", "b"}).reverse(), tensor({"b", "a"}));
    EXPECT_REFUSED(tensor(std::vector<float>(5), {2, 3}), "needs 6 values");
  }
  EXPECT_EQ(memory().numBytes, before);
}

TEST_F(BorrowingOnCpu, AMisalignedViewIsCopied) {
  const auto bytes = std::make_shared<std::array<float, 3>>();
  const std::array<float, 2> values{1.5, -2};
  void* odd = reinterpret_cast<char*>(bytes->data()) + 1;
  std::memcpy(odd, values.data(), sizeof values);
  EXPECT_SAME(tensor(HostBuffer(DType::float32, 2, odd, bytes), {2}), tensor(values));
}

}  // namespace
}  // namespace weft::test
