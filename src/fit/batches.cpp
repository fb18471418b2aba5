#include "fit/batches.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/indexing.h>
#include <weft/runtime.h>

#include <numeric>
#include <random>

#include "base/fail.h"

namespace weft::fitting {
namespace {

#ifdef __EMSCRIPTEN__
constexpr auto kLaunch = std::launch::deferred;
#else
constexpr auto kLaunch = std::launch::async | std::launch::deferred;
#endif

Tensors tensorsOf(const Batch& batch) {
  Tensors all = batch.x;
  if (batch.y.defined()) all.push_back(batch.y);
  if (batch.sampleWeight.defined()) all.push_back(batch.sampleWeight);
  return all;
}

}  // namespace

int64_t sizeOf(std::string_view op, const Batch& batch) {
  if (batch.x.empty()) fail(op, "the data have no inputs");
  const Shape& first = batch.x[0].shape();
  for (const Tensor& x : tensorsOf(batch)) {
    if (x.rank() == 0 || x.shape()[0] == 0)
      fail(op, "data of shape {} have no examples", x.shape());
    if (x.shape()[0] != first[0]) {
      fail(op, "data of shapes {} and {} differ in their number of examples", first, x.shape());
    }
  }
  return first[0];
}

Batches::Batches(std::string_view op, const Dataset& data, int64_t batchSize, int64_t epoch,
                 int64_t skipped, std::optional<uint64_t> seed)
    : op_(op), data_(data), batchSize_(batchSize), epoch_(epoch), step_(skipped) {
  if (batchSize < 1) fail(op, "batchSize must be at least 1, but is {}", batchSize);
  if (!data.all) {
    if (!data.generator) fail(op, "the generator is empty");
    prefetch();
    return;
  }
  examples_ = sizeOf(op, *data.all);
  if (!seed) return;
  if (examples_ > INT32_MAX) fail(op, "{} examples are too many to shuffle", examples_);
  order_.resize(examples_);
  std::iota(order_.begin(), order_.end(), 0);
  // `std::shuffle` differs from one standard library to another.
  std::mt19937_64 random(*seed);
  for (size_t i = order_.size(); i > 1; --i) std::swap(order_[i - 1], order_[random() % i]);
}

std::optional<int64_t> Batches::count() const {
  return data_.all ? std::optional((examples_ - 1) / batchSize_ + 1) : std::nullopt;
}

std::optional<Batch> Batches::next() {
  if (data_.all) return step_ < *count() ? std::optional(cut(step_++)) : std::nullopt;
  std::optional<Batch> batch = ahead_.get();
  if (batch) {
    ++step_;
    prefetch();
  } else if (step_ == 0) {
    fail(op_, "the generator gave no batch in epoch {}", epoch_);
  }
  return batch;
}

void Batches::prefetch() {
  ahead_ =
      std::async(kLaunch, [&generator = data_.generator, op = op_, epoch = epoch_, step = step_] {
        std::optional<Batch> batch = generator(epoch, step);
        if (batch) {
          sizeOf(op, *batch);
          eval(tensorsOf(*batch));
        }
        return batch;
      });
}

Batch Batches::cut(int64_t step) const {
  const int64_t begin = step * batchSize_;
  const int64_t size = std::min(batchSize_, examples_ - begin);
  Tensor rows;
  if (!order_.empty()) {
    rows = tensor(std::vector(order_.begin() + begin, order_.begin() + begin + size), {size});
  }
  const auto shorten = [&](Tensor& x) {
    if (x.defined()) x = rows.defined() ? gather(x, rows) : slice(x, begin, size);
  };
  Batch batch = *data_.all;
  for (Tensor& x : batch.x) shorten(x);
  shorten(batch.y);
  shorten(batch.sampleWeight);
  return batch;
}

}  // namespace weft::fitting
