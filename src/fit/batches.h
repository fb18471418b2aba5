// The batches of one epoch.
#pragma once

#include <weft/fit.h>

#include <future>

namespace weft::fitting {

/// The number of examples. It is an error unless every tensor has as many, and there are some.
int64_t sizeOf(std::string_view op, const Batch& batch);

class Batches {
 public:
  /// With a seed, tensors are shuffled. It starts after `skipped` batches.
  Batches(std::string_view op, const Dataset& data, int64_t batchSize, int64_t epoch = 0,
          int64_t skipped = 0, std::optional<uint64_t> seed = {});

  /// Nothing at the end, after which it must not be asked again. An empty epoch is an error.
  std::optional<Batch> next();

  /// A generator doesn't say.
  std::optional<int64_t> count() const;

 private:
  void prefetch();
  Batch cut(int64_t step) const;

  std::string_view op_;
  const Dataset& data_;
  int64_t batchSize_;
  int64_t epoch_;
  int64_t step_;
  int64_t examples_ = 0;
  std::vector<int32_t> order_;  ///< Empty unless they are shuffled.
  std::future<std::optional<Batch>> ahead_;
};

}  // namespace weft::fitting
