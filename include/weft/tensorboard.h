// Logs for TensorBoard. Link weft::model to use them.
#pragma once

#include <weft/tensor.h>

#include <string>
#include <string_view>

namespace weft {

struct HistogramOptions {
  int64_t buckets = 30;     ///< Of equal width, from the least value to the greatest.
  std::string description;  ///< Markdown, which TensorBoard shows beside the chart.
};

/// Adds events to a file of its own, which TensorBoard shows as part of its folder's run. Each is
/// in the file when its call returns. Several threads may use one writer.
class SummaryWriter {
 public:
  /// Makes the folder if it is missing, and a new file in it.
  explicit SummaryWriter(const std::string& logdir, std::string filenameSuffix = "");

  /// One point of a curve. It is stored as float32.
  void scalar(std::string_view name, double value, int64_t step, std::string_view description = {});
  void scalar(std::string_view name, const Tensor& value, int64_t step,
              std::string_view description = {});

  /// How a tensor's finite values are distributed.
  void histogram(std::string_view name, const Tensor& data, int64_t step,
                 const HistogramOptions& options = {});

  /// Waits until the events are on the disk, where they survive a loss of power too.
  void flush();

 private:
  void startFile();
  void append(std::string_view event);

  std::string folder_;
  std::string suffix_;
  std::string path_;
};

}  // namespace weft
