// The cache of freed blocks follows the work, and the room that the system has.
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "base/memory/block_cache.h"
#include "base/memory/heap.h"
#include "base/memory/spare_memory.h"
#include "limits/memory_figure.h"
#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

/// Real addresses that are never touched, and a count of them.
struct CountedPages final : Pages {
  size_t unit() const override { return mapped.unit(); }
  bool isDivisible() const override { return true; }
  std::byte* take(size_t bytes) override {
    peak = std::max(peak, held += bytes);
    return mapped.take(bytes);
  }
  void giveBack(Block block) override {
    held -= block.bytes;
    mapped.giveBack(block);
  }

  MappedPages mapped;
  size_t held = 0;
  size_t peak = 0;
};

/// Each block lives until the next has been made from it, as a network's layers do.
void runChain(BlockCache& cache, const std::vector<size_t>& sizes) {
  std::byte* last = cache.take(sizes[0]);
  for (size_t i = 1; i < sizes.size(); ++i) {
    cache.keep(std::exchange(last, cache.take(sizes[i])), sizes[i - 1]);
  }
  cache.keep(last, sizes.back());
}

std::vector<size_t> randomSizes(Random& random, size_t count, int64_t least, int64_t most) {
  std::vector<size_t> sizes(count);
  for (size_t& size : sizes) size = random.between(least * kMegabyte, most * kMegabyte);
  return sizes;
}

size_t peakOverPhotos(const std::vector<size_t>& photos) {
  CountedPages pages;
  BlockCache cache(pages, 512);
  for (int pass = 0; pass < 5; ++pass) {
    for (const size_t photo : photos) runChain(cache, {photo, photo, 3 * kMegabyte});
  }
  cache.clear();
  EXPECT_EQ(pages.held, 0);
  return pages.peak;
}

int64_t residentBytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

TEST(FreedBlocks, PhotosOfManySizesTakeLittleMoreThanTheLargest) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const std::vector<size_t> photos = randomSizes(random, 40, 10, 150);
    EXPECT_LT(peakOverPhotos(photos), peakOverPhotos({std::ranges::max(photos)}) * 4 / 3) << seed;
  }
}

TEST(FreedBlocks, ASteadyLoopSoonTakesNothingFresh) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const std::vector<size_t> layers = randomSizes(random, random.between(2, 40), 2, 64);
    CountedPages pages;
    BlockCache cache(pages, 512);
    for (int round = 0; round < 12; ++round) runChain(cache, layers);
    const uint64_t warm = cache.freshBytes();
    for (int round = 0; round < 10; ++round) runChain(cache, layers);
    EXPECT_EQ(cache.freshBytes(), warm) << seed;
    cache.clear();
  }
}

TEST(FreedBlocks, AnOldPeakIsForgottenWhileSmallerWorkGoesOn) {
  CountedPages pages;
  BlockCache cache(pages, 512);
  runChain(cache, {500 * kMegabyte});
  for (int age = 0; age < 2; ++age) {
    cache.age();
    runChain(cache, {4 * kMegabyte});
  }
  EXPECT_LT(pages.held, 10 * kMegabyte);
  cache.clear();
}

TEST(FreedBlocks, AnIdleProcessGivesThemBack) {
  heap::release();
  const int64_t before = residentBytes();
  eval(range(0, 1 << 24));
  ASSERT_GE(heap::cachedBytes(), 64 * kMegabyte);
  for (int waits = 0; heap::cachedBytes() > 0; ++waits) {
    ASSERT_LT(waits, 70);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  EXPECT_LT(residentBytes() - before, 8 * kMegabyte);
}

TEST(FreedBlocks, TakeAShareOfWhatLimitsLeaveFree) {
  const std::filesystem::path root = testing::TempDir() + "weft-room-" + std::to_string(getpid());
  const auto write = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 4000 kB\n");
  write("proc/self/cgroup", "0::/a/b\n");
  write("sys/fs/cgroup/a/b/memory.max", "max\n");
  EXPECT_EQ(roomForCache(0, 0, root), 1024000);
  write("sys/fs/cgroup/a/memory.max", "9000\n");
  write("sys/fs/cgroup/a/memory.stat", "anon 5000\nfile 3000\n");
  EXPECT_EQ(roomForCache(0, 0, root), 1000);
  EXPECT_EQ(roomForCache(400, 0, root), 1100);
  EXPECT_EQ(roomForCache(400, 5000, root), 0);

  write("proc/self/cgroup", "4:memory:/docker/1\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  write("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 1200\n");
  EXPECT_EQ(roomForCache(0, 0, root), 200);

  // Each limit is 1 TB, of which all but 1 KB is said to be used.
  write("proc/self/status", "VmSize: 1073741823 kB\nVmData: 1073741823 kB\n");
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    rlimit usual{};
    getrlimit(resource, &usual);
    const rlimit capped{rlim_t{1} << 40, usual.rlim_max};
    setrlimit(resource, &capped);
    EXPECT_EQ(roomForCache(0, 0, root), 64);
    setrlimit(resource, &usual);
  }
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace weft::test
