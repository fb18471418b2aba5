// No kernel trusts its arguments. This takes the kernel calls that the table's rows make, spoils
// them at random, and wants a result or an `Error`. AddressSanitizer watches for anything else.
#include <sys/resource.h>

#include <cstdlib>
#include <fstream>

#include "fuzz/kernel_call.h"
#include "ir/elementwise/op_table.h"
#include "ops/kernel_calls.h"
#include "ops/row.h"
#include "support.h"

#ifdef __SANITIZE_ADDRESS__
// A spoiled size may ask for gigabytes. That has to fail, and as an exception.
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=16:alloc_dealloc_mismatch=0";
}
void* operator new(size_t bytes) {
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
#endif

namespace weft::test {
namespace {

class Spoiler {
 public:
  explicit Spoiler(uint64_t seed) : random_(seed) {}

  template <class List>
  auto& pick(List& list) {
    return list[random_.between(0, std::ssize(list) - 1)];
  }

  void spoil(KernelCall& call) {
    do {
      if (random_.oneIn(25)) {
        call.inputs.resize(random_.between(0, std::ssize(call.inputs) + 1), floats({2}));
      } else if (!call.attrs.empty() && (call.inputs.empty() || random_.oneIn(2))) {
        spoil(pick(call.attrs));
      } else if (!call.inputs.empty()) {
        spoil(pick(call.inputs));
      }
    } while (random_.oneIn(3));
  }

 private:
  double oddNumber(double was) {
    static constexpr std::array kOdd{0x1p31 - 1, -0x1p31, 0x1p32, 0x1p40, 0x1p53, -0x1p53,
                                     1e30,       0.5,     kNaN,   kInf,   -kInf};
    if (random_.oneIn(3)) return pick(kOdd);
    return static_cast<double>(random_.between(-2, 3)) + (random_.oneIn(2) ? was : 0);
  }

  void spoil(Attr& attr) {
    static const std::array<std::string, 10> kTexts{
        "", "same", "valid", "NCHW", "NHWC", "int32", "bool", "string", "complex64", "(\xff"};
    if (random_.oneIn(12)) {
      attr.name += '?';
    } else if (random_.oneIn(12)) {
      attr.value = std::vector<double>(random_.between(0, 20), oddNumber(1));
    } else if (auto* list = std::get_if<std::vector<double>>(&attr.value)) {
      if (list->empty() || random_.oneIn(4)) return list->resize(random_.between(0, 9), 1);
      double& number = pick(*list);
      number = oddNumber(number);
    } else if (auto* number = std::get_if<double>(&attr.value)) {
      *number = oddNumber(*number);
    } else if (random_.oneIn(4)) {
      attr.value = oddNumber(0);
    } else {
      attr.value = pick(kTexts);
    }
  }

  void spoil(Tensor& x) {
    Index lengths(x.shape().begin(), x.shape().end());
    DType dtype = x.dtype();
    const int64_t how = random_.between(0, 5);
    if (how <= 1 && x.size() > 0 && (dtype == DType::int32 || dtype == DType::float32)) {
      std::vector<double> values = x.toVector<double>();
      double& value = pick(values);
      value = oddNumber(value);
      x = tensor(values, x.shape(), dtype);
      return;
    }
    if (how == 2) {
      dtype = static_cast<DType>(random_.between(0, 4));
    } else if (how == 3 || lengths.empty()) {
      lengths.resize(random_.between(0, std::min<int64_t>(std::ssize(lengths) + 2, kMaxRank)), 1);
    } else {
      int64_t& length = pick(lengths);
      length = random_.oneIn(2) ? 0 : std::abs(length + random_.between(-2, 2));
    }
    x = dtype == DType::string ? fill(lengths, "a b") : integers(lengths, 0, 2).cast(dtype);
  }

  Random random_;
};

class Misuse : public Engine, public testing::WithParamInterface<std::string> {
 protected:
  static void SetUpTestSuite() { calls = collectCalls(); }
  static void TearDownTestSuite() { calls.clear(); }

  static inline KernelCalls calls;

  void SetUp() override {
    setNumThreads(1);
    getrlimit(RLIMIT_DATA, &limit_);
#ifndef __SANITIZE_ADDRESS__
    const rlimit capped{256 << 20, limit_.rlim_max};
    setrlimit(RLIMIT_DATA, &capped);
#endif
  }
  void TearDown() override {
    setrlimit(RLIMIT_DATA, &limit_);
    Engine::TearDown();
  }

 private:
  rlimit limit_{};
};

// WEFT_TEST_ROUNDS=n makes n tries on each kernel, and prints each one before it runs.
TEST_P(Misuse, GivesAResultOrAnError) {
  const std::string& name = GetParam();
  const char* setting = std::getenv("WEFT_TEST_ROUNDS");
  const int rounds = setting != nullptr ? std::stoi(setting) : opOfKernel(name) ? 40 : 400;
  ASSERT_TRUE(calls.contains(name)) << "no row of the table reaches this kernel";
  Spoiler spoiler(name.size() * 1000 + name.back());
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    KernelCall call = spoiler.pick(calls[name]);
    spoiler.spoil(call);
    if (setting != nullptr) std::cerr << describe(name, call) << '\n';
    try {
      eval(runKernel(name, call.inputs, call.attributes()));
    } catch (const Error&) {
      ++refused;
    } catch (const std::exception& other) {
      FAIL() << other.what() << " from " << describe(name, call);
    }
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Kernels, Misuse, testing::ValuesIn(kernelNames()),
                         [](const auto& each) { return each.param; });

// `make fuzz` runs this, to write a few calls of each kernel into the current folder.
TEST(FuzzSeeds, DISABLED_AreWritten) {
  for (const auto& [name, calls] : collectCalls()) {
    for (size_t i = 0; i < calls.size(); i += calls.size() / 8 + 1) {
      std::ofstream file(name + '-' + std::to_string(i));
      EXPECT_TRUE(file << fuzz::CallWriter().write(name, calls[i].inputs, calls[i].attrs));
    }
  }
}

}  // namespace
}  // namespace weft::test
