// The loss and the metrics of a batch, and their means over many.
#pragma once

#include <weft/fit.h>

namespace weft::fitting {

class Measures {
 public:
  Measures(std::string_view op, const Measure& loss, const std::vector<Measure>& metrics);

  /// The weighted mean over the examples, or over their steps that aren't masked.
  Tensor loss(const Batch& batch, const layers::Masked& output) const;

  /// A vector with a sum and a count for the loss, and then for each metric.
  Tensor totals(const Batch& batch, const layers::Masked& output, const Tensor& loss) const;

  /// Adds a batch's totals to those so far, which may be empty.
  static void accumulate(std::vector<double>& sums, const Tensor& totals);

  Logs means(const std::vector<double>& sums, const std::string& prefix = "") const;

  /// "loss", and those of the metrics.
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::pair<Tensor, Tensor> sumAndCount(const Measure& measure, const Batch& batch,
                                        const layers::Masked& output, const Tensor& weights) const;

  std::string_view op_;
  Measure loss_;
  std::vector<Measure> metrics_;
  std::vector<std::string> names_{"loss"};
};

}  // namespace weft::fitting
