// The file is open only while an event is added. So nothing is left to do at exit, and a sweep may
// have more writers than a process can have open files.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <weft/tensorboard.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "formats/files/file.h"
#include "formats/tensorboard/events.h"

namespace weft {
namespace {

constexpr int64_t kMostBuckets = 100'000;
constexpr int kToAppend = O_WRONLY | O_APPEND | O_CLOEXEC;

std::mutex eventFilesMutex;

/// TensorBoard stops at a damaged record, so one that can't be finished is taken back.
void appendRecord(const Descriptor& file, const std::string& path, std::string_view event) {
  const std::string record = tensorboard::recordOf(event);
  const off_t end = lseek(file.get(), 0, SEEK_END);
  for (std::string_view rest = record; !rest.empty();) {
    const ssize_t count = write(file.get(), rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if (const int cause = errno; cause != EINTR) {
      throw FileError(path, "written", ftruncate(file.get(), end) == 0 ? cause : errno);
    }
  }
}

/// TensorBoard can't parse an event that has other text.
bool isUtf8(std::string_view text) try {
  return !nlohmann::json(text).dump().empty();
} catch (const nlohmann::json::exception&) {
  return false;
}

tensorboard::Label checkedLabel(std::string_view function, const tensorboard::Label& label) {
  if (label.name.empty()) fail(function, "the name is empty");
  if (!isUtf8(label.name)) fail(function, "the name is not UTF-8");
  if (!isUtf8(label.description)) fail(function, "the description is not UTF-8");
  return label;
}

std::vector<double> realValues(std::string_view function, const Tensor& x) {
  if (x.dtype() == DType::string || x.dtype() == DType::complex64) {
    fail(function, "the values must be real numbers, but are {}", x.dtype());
  }
  return x.toVector<double>();
}

std::vector<tensorboard::Bucket> bucketsOf(std::vector<double> values, int64_t count) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {};
  const auto [least, greatest] = std::ranges::minmax(values);
  // Halves, since the range itself may overflow.
  const double halfRange = greatest / 2 - least / 2;
  if (halfRange == 0) return {{least - 0.5, greatest + 0.5, static_cast<double>(values.size())}};

  std::vector<tensorboard::Bucket> buckets(count);
  const auto parts = static_cast<double>(count);
  for (int64_t i = 0; i < count; ++i) {
    buckets[i].left = std::lerp(least, greatest, static_cast<double>(i) / parts);
    buckets[i].right = std::lerp(least, greatest, static_cast<double>(i + 1) / parts);
  }
  for (const double value : values) {
    const auto guess = static_cast<int64_t>((value / 2 - least / 2) / halfRange * parts);
    // Rounding may put a value that lies on an edge on the wrong side of it.
    int64_t place = std::min(guess, count - 1);
    if (place > 0 && value < buckets[place].left) --place;
    if (place < count - 1 && value >= buckets[place].right) ++place;
    ++buckets[place].count;
  }
  return buckets;
}

}  // namespace

SummaryWriter::SummaryWriter(const std::string& logdir, std::string filenameSuffix)
    : suffix_(std::move(filenameSuffix)) {
  if (logdir.empty()) fail("SummaryWriter", "the folder's name is empty");
  if (suffix_.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    fail("SummaryWriter", "the suffix of a file's name can't have a slash or a zero byte");
  }
  folder_ = resolvedPath(logdir).string();
  startFile();
}

// TensorBoard reads a folder's files in the order of their names.
void SummaryWriter::startFile() {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) throw FileError(folder_, "written", error.value());
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  for (int64_t time = now / std::chrono::microseconds(1);; ++time) {
    std::string path = fmt::format("{}/events.out.tfevents.{}.{:06}.{}{}", folder_,
                                   time / 1'000'000, time % 1'000'000, getpid(), suffix_);
    const Descriptor file(open(path.c_str(), kToAppend | O_CREAT | O_EXCL, 0666));
    if (!file.isOpen() && errno == EEXIST) continue;
    if (!file.isOpen()) throw FileError(folder_, "written", errno);
    appendRecord(file, path, tensorboard::versionEvent());
    path_ = std::move(path);
    return;
  }
}

void SummaryWriter::append(std::string_view event) {
  const std::lock_guard lock(eventFilesMutex);
  Descriptor file(open(path_.c_str(), kToAppend));
  // People clear their logs between runs.
  if (!file.isOpen() && errno == ENOENT) {
    startFile();
    file = Descriptor(open(path_.c_str(), kToAppend));
  }
  if (!file.isOpen()) throw FileError(path_, "written", errno);
  appendRecord(file, path_, event);
}

void SummaryWriter::scalar(std::string_view name, double value, int64_t step,
                           std::string_view description) {
  append(tensorboard::scalarEvent(checkedLabel("scalar", {name, description, step}),
                                  static_cast<float>(value)));
}

void SummaryWriter::scalar(std::string_view name, const Tensor& value, int64_t step,
                           std::string_view description) {
  if (value.size() != 1) {
    fail("scalar", "the value must be one number, but has shape {}", value.shape());
  }
  scalar(name, realValues("scalar", value).front(), step, description);
}

void SummaryWriter::histogram(std::string_view name, const Tensor& data, int64_t step,
                              const HistogramOptions& options) {
  const auto label = checkedLabel("histogram", {name, options.description, step});
  if (options.buckets < 1 || options.buckets > kMostBuckets) {
    fail("histogram", "buckets must be from 1 to {}, but is {}", kMostBuckets, options.buckets);
  }
  const auto buckets = bucketsOf(realValues("histogram", data), options.buckets);
  append(tensorboard::histogramEvent(label, buckets));
}

void SummaryWriter::flush() {
  std::unique_lock lock(eventFilesMutex);
  const std::string path = path_;
  lock.unlock();
  const Descriptor file(open(path.c_str(), kToAppend));
  if (!file.isOpen() && errno == ENOENT) return;
  if (!file.isOpen() || fsync(file.get()) != 0) throw FileError(path, "written", errno);
  syncFolder(folder_);
}

}  // namespace weft
