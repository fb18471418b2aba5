#include "base/threads/pool.h"

#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "base/threads/cpu_count.h"
#include "support.h"

namespace weft::test {
namespace {

using Threads = Engine;

void onThreads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
}

TEST_F(Threads, RunEachTaskOnceForConcurrentAndNestedCallers) {
  setNumThreads(4);
  onThreads(3, [](int) {
    for (int64_t count = 0; count < 200; ++count) {
      std::vector<int> runs(count * 3);
      parallelFor(count, kElementsPerTask, [&](int64_t begin, int64_t end) {
        parallelFor((end - begin) * 3, kElementsPerTask, [&](int64_t from, int64_t to) {
          for (int64_t i = from; i < to; ++i) ++runs[begin * 3 + i];
        });
      });
      ASSERT_EQ(runs, std::vector<int>(count * 3, 1));
    }
  });
}

TEST_F(Threads, WakeFromSleepToShareAJob) {
  setNumThreads(3);
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::atomic<int> arrived = 0;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    runTasks(3, [&](TaskQueue&) {
      ++arrived;
      while (arrived < 3 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    });
    EXPECT_EQ(arrived, 3);
  }
}

TEST_F(Threads, ReadOneDeferredTensorAtOnce) {
  const Tensor x = range(0, 40000);
  for (int round = 0; round < 40; ++round) {
    const Tensor inner = floorDiv(x, 1) + round;
    const Tensor outer = inner * 2 - inner;
    onThreads(4, [&](int i) {
      if (i == 0) eval(outer, inner);
      const Tensor own = i % 2 == 0 ? outer : inner;
      EXPECT_SAME(max(own + i), 39999 + round + i);
      EXPECT_EQ(own.data<float>()[7], 7 + round);
    });
  }
}

TEST_F(Threads, KeepTheirOwnTapes) {
  const Tensor shared = range(0, 30000) * 0.5;
  onThreads(4, [&](int i) {
    for (int round = 0; round < 20; ++round) {
      const Tensor slope = grad([&](const Tensor& x) { return sum(x * shared * i); })(shared);
      ASSERT_TRUE(same(slope, shared * i));
    }
  });
}

TEST_F(Threads, RecordForTheThreadWhoseTensorsTheyUse) {
  const auto powers = [](const Tensor& x) {
    Tensors terms(4);
    onThreads(4, [&](int i) { terms[i] = sum(pow(x, i + 1)); });
    return terms[0] + terms[1] + terms[2] + terms[3];
  };
  const Tensor x = fill({300}, 2);
  EXPECT_SAME(grad(powers)(x), fill({300}, 1 + 4 + 12 + 32));
  EXPECT_SAME(grad(grad(powers))(x), fill({300}, 2 + 12 + 48));
}

TEST_F(Threads, RefuseToNestGradientsAcrossThreads) {
  const auto slopeElsewhere = [](const Tensor& x) {
    return std::async(std::launch::async, [&] { return grad(square)(x); }).get();
  };
  EXPECT_REFUSED(grad(slopeElsewhere)(1), "grad", "two threads");
}

// A static object's destructor is in the same position, on the main thread.
TEST_F(Threads, RunOpsAfterTheirOwnObjectsAreDestroyed) {
  struct Late {
    static void check() {
      const auto [value, slopes] =
          valueAndGrads([](const Tensor& x) { return sum(x * x); })(fill({1000}, 3));
      EXPECT_SAME(value, 9000);
      EXPECT_SAME(slopes[0], fill({1000}, 6));
      EXPECT_SAME(real(rfft(ones({4}))), {4, 0, 0});
    }
    ~Late() { check(); }
  };
  onThreads(1, [](int) {
    thread_local const Late madeFirstAndDestroyedLast;
    Late::check();
  });
}

TEST_F(Threads, RunABackgroundTaskThatItsOwnerJoins) {
  setNumThreads(2);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  const auto waitFor = [&](const auto& condition) {
    while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  };
  std::atomic<int> arrived = 0;
  BackgroundTask background([&] {
    runTasks(2, [&](TaskQueue&) {
      ++arrived;
      waitFor([&] { return arrived == 2; });
    });
  });
  BackgroundTask other([] {});
  for (int round = 0; round < 20; ++round) {
    arrived = 0;
    ASSERT_TRUE(background.start());
    EXPECT_FALSE(other.start());
    waitFor([&] { return arrived == 1; });
    background.finish();
    EXPECT_EQ(arrived, 2);
    EXPECT_FALSE(background.isRunning());
  }

  int runs = 0;
  BackgroundTask brief([&] { ++runs; });
  for (int round = 0; round < 1000; ++round) {
    ASSERT_TRUE(brief.start());
    brief.finish();
  }
  EXPECT_EQ(runs, 1000);
  setNumThreads(1);
  EXPECT_FALSE(brief.start());
}

TEST_F(Threads, CountIsChecked) {
  setNumThreads(5);
  EXPECT_EQ(numThreads(), 5);
  EXPECT_REFUSED(setNumThreads(0), "setNumThreads: 0 is not from 1 to 1024");
}

TEST_F(Threads, HonourACgroupQuota) {
  const std::filesystem::path root = testing::TempDir() + "weft-cgroup-" + std::to_string(getpid());
  const auto write = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("proc/self/cgroup", "0::/a/b\n");
  write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroupCpuLimit(root), std::nullopt);
  write("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroupCpuLimit(root), 3);

  write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/1\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroupCpuLimit(root), 1);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace weft::test
