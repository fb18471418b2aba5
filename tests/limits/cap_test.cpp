// What happens when the system has little memory to give.
#include <malloc.h>
#include <sys/resource.h>
#include <weft/image.h>
#include <weft/io.h>
#include <weft/weights.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <latch>
#include <thread>

#include "base/memory/allocator.h"
#include "base/threads/pool.h"
#include "limits/memory_figure.h"
#include "support.h"

namespace weft::test {
namespace {

/// While it lasts, the process can take only so many more bytes.
class Cap {
 public:
  explicit Cap(rlim_t spare) {
    EXPECT_REFUSED(allocate(size_t{1} << 60), "out of memory");  // This empties Weft's cache.
    ballast_.reserve(1 << 14);
    getrlimit(RLIMIT_DATA, &usual_);
    rlimit capped{static_cast<rlim_t>(memoryFigure("VmData:")), usual_.rlim_max};
    setrlimit(RLIMIT_DATA, &capped);
    // What malloc holds already would otherwise be spare too.
    while (char* block = new (std::nothrow) char[16 << 10]) ballast_.emplace_back(block);
    capped.rlim_cur += spare;
    setrlimit(RLIMIT_DATA, &capped);
  }
  ~Cap() { setrlimit(RLIMIT_DATA, &usual_); }

 private:
  rlimit usual_{};
  std::vector<std::unique_ptr<char[]>> ballast_;
};

class UnderACap : public Engine {
 protected:
  void SetUp() override {
    // Otherwise malloc would keep large blocks for itself, and a heap for each thread.
    mallopt(M_MMAP_THRESHOLD, 64 << 10);
    mallopt(M_ARENA_MAX, 1);
    setNumThreads(3);
    std::filesystem::create_directory(folder);
  }
  void TearDown() override {
    std::filesystem::remove_all(folder);
    Engine::TearDown();
  }

  /// Raises the cap until `run` succeeds. Each failure must be an `Error`, and leave no trace.
  static void squeeze(std::string_view name, const std::function<Tensor()>& run) {
    SCOPED_TRACE(name);
    const Tensor expected = run();
    eval(expected);
    const int64_t before = memory().numBytes;
    int refusals = 0;
    Tensor result;
    for (rlim_t spare = 256 << 10; !result.defined(); spare += spare / 2) {
      ASSERT_EQ(memory().numBytes, before);
      try {
        const Cap cap(spare);
        const Tensor attempt = run();
        eval(attempt);
        result = attempt;
      } catch (const Error& error) {
        ASSERT_TRUE(std::strstr(error.what(), "out of memory") != nullptr) << error.what();
        ++refusals;
      } catch (const std::exception& other) {
        FAIL() << other.what() << " with " << spare << " bytes to spare";
      }
    }
    EXPECT_GT(refusals, 0);
    EXPECT_TRUE(all(equal(result, expected)).item<bool>());
  }

  const std::string folder = testing::TempDir() + "weft-cap-" + std::to_string(getpid());
};

#define SQUEEZE(...) squeeze(#__VA_ARGS__, [&]() -> Tensor { return __VA_ARGS__; })

TEST_F(UnderACap, EachFamilyOfKernelFailsCleanlyAndThenWorks) {
  const Tensor x = randomUniform({1024, 1024}, 0, 1, DType::float32, 1);
  const Tensor flat = reshape(x, {-1});
  const Tensor image = reshape(x, {1, 256, 256, 16});
  const Tensor filter = slice(image, {0, 0, 0, 0}, {1, 3, 48, 16}).reshape({3, 3, 16, 16});
  const Tensor ids = cast(flat * 1000000, DType::int32);
  const Tensor words = fill({100000}, "each of these is too long to be a small string");
  eval(filter, ids, words);

  SQUEEZE(tanh(x * x + 1));
  SQUEEZE(randomNormal({1 << 20}, 0, 1, DType::float32, 1));
  SQUEEZE(sum(reshape(x, {2, -1}), {0}));
  SQUEEZE(argMax(reshape(x, {2, -1}), 0));
  SQUEEZE(cumsum(x));
  SQUEEZE(softmax(x));
  SQUEEZE(pad(concat({transpose(x), x}), {{1, 1}, {1, 1}}));
  SQUEEZE(gather(flat, ids));
  SQUEEZE(unsortedSegmentSum(flat, ids, 1000000));
  SQUEEZE(booleanMask(flat, flat > 0.2));
  SQUEEZE(topk(flat, 1 << 19).values);
  SQUEEZE(unique(ids).indices);
  SQUEEZE(matMul(reshape(x, {-1, 16}), reshape(filter, {16, -1})));
  SQUEEZE(conv2d(image, filter, 1, "same"));
  SQUEEZE(depthwiseConv2d(image, slice(filter, {0, 0, 0, 0}, {3, 3, 16, 1}), 1, "same"));
  SQUEEZE(grad([](const Tensor& each) { return maxPool(each, 2, 1, "same"); })(image));
  SQUEEZE(grad([&](const Tensor& each) { return square(conv2d(image, each, 1, "same")); })(filter));
  SQUEEZE(image::resizeBilinear(image, {300, 300}));
  SQUEEZE(image::nonMaxSuppression(reshape(x, {-1, 4}), slice(flat, {0}, {1 << 18}), 3));
  SQUEEZE(real(rfft(slice(flat, {0}, {100003}))));
  SQUEEZE(string::stringSplit(words, "l").values);
  SQUEEZE(tile(words, {2}));
}

TEST_F(UnderACap, FilesFailCleanlyAndThenWork) {
  const Tensor x = randomUniform({512, 512, 3}, 0, 256, DType::int32, 1);
  const std::string path = folder + "/file";
  std::string json = "[0";
  for (int i = 0; i < 1000000; ++i) json += ",1";
  json += ']';

  SQUEEZE(writeNpy(path, x), readNpy(path));
  SQUEEZE(writeWeights(path, {{"x", x}}), readWeights(path)[0].tensor);
  SQUEEZE(decodeJson(json));
  SQUEEZE(decodeImage(encodePng(x, 0)));
  SQUEEZE(decodeImage(encodeJpeg(x, {.progressive = true})));
}

TEST_F(UnderACap, AThreadOfThePoolHandsItsFailureToTheCaller) {
  registerKernel("HungryHelper", "cpu", [](const Arrays& inputs, const Attrs&) {
    const auto caller = std::this_thread::get_id();
    std::latch bothInside(2);
    runTasks(2, [&](TaskQueue&) {
      bothInside.arrive_and_wait();
      if (std::this_thread::get_id() != caller) std::string(1 << 30, ' ').clear();
    });
    return inputs;
  });
  eval(runKernel("Square", {range(0, 100000)}));  // A thread can't start under the cap.
  const Cap cap(1 << 20);
  EXPECT_REFUSED(runKernel("HungryHelper", {1}), "HungryHelper: out of memory");
  EXPECT_SAME(max(range(0, 100000) + 1), 100000);
}

TEST_F(UnderACap, WhatIsPastALimitIsRefusedForThatReason) {
  const auto npyOf = [](const std::string& shape) {
    const std::string header = "{'descr':'<f4','fortran_order':False,'shape':(" + shape + ")}";
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header;
  };
  const std::string brackets(1 << 20, '[');
  const std::string manifest = folder + "/model.json";
  const std::string deepManifest = folder + "/deep.json";
  writeFile(deepManifest, brackets);
  writeFile(manifest,
            R"([{"paths": [], "weights": [{"name": "w", "shape": [1e12], "dtype": "string"}]}])");
  const Tensor vast = zeros({1 << 16, 1}) + zeros({1 << 16});
  const Tensor wide = zeros({0, int64_t{1} << 32});

  const Cap cap(4 << 20);
  EXPECT_REFUSED(expandDims(ones(std::vector<int64_t>(16, 1))), "16");
  EXPECT_REFUSED(ones({1 << 24, 1 << 24, 2}), "2^48");
  EXPECT_REFUSED(tile(ones({4, 4}), {1 << 24, 1 << 24}), "2^48");
  EXPECT_REFUSED(argMax(reshape(vast, {-1})), "2^31 - 1");
  EXPECT_REFUSED(topk(wide), "too long for int32");
  EXPECT_REFUSED(unstack(wide, 1), "2^24");
  EXPECT_REFUSED(math::confusionMatrix(ints({0}), ints({0}), 46341), "46340");
  EXPECT_REFUSED(decodeNpy(npyOf("1000000, 1000000")), "needs 4000000000000 bytes");
  EXPECT_REFUSED(decodeNpy(npyOf("1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1")), "limit of 16");
  EXPECT_REFUSED(decodeJson(brackets), "limit of 16");
  EXPECT_REFUSED(readWeights(deepManifest), "limit of 256");
  EXPECT_REFUSED(readWeights(manifest), "at least 4000000000000 bytes");
}

}  // namespace
}  // namespace weft::test
