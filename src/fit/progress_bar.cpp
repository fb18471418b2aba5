#include <fmt/format.h>
#include <weft/fit.h>

#include <chrono>
#include <ostream>

namespace weft {
namespace {

std::string progressLine(const Progress& progress) {
  constexpr int64_t kWidth = 20;
  std::string line = fmt::format("Epoch {} {}", progress.epoch + 1, progress.step);
  if (const int64_t steps = progress.steps.value_or(0); steps > 0) {
    const std::string done(std::clamp<int64_t>(progress.step * kWidth / steps, 0, kWidth), '=');
    line += fmt::format("/{} [{:{}}]", steps, done, kWidth);
  }
  for (const auto& [name, value] : progress.logs) line += fmt::format(" {} {:.4g}", name, value);
  return line;
}

}  // namespace

Callback progressBar(std::ostream& out) {
  using Clock = std::chrono::steady_clock;
  const auto due = std::make_shared<Clock::time_point>();
  // While it is redrawn the line must not wrap, since the cursor goes back only along one row.
  const auto redraw = [&out, due](Progress& progress) {
    if (progress.stop) {
      out << "\r\x1b[K" << progressLine(progress) << std::endl;
    } else if (Clock::now() >= *due) {
      *due = Clock::now() + std::chrono::milliseconds(100);
      out << "\r\x1b[K\x1b[?7l" << progressLine(progress) << "\x1b[?7h" << std::flush;
    }
  };
  const auto finish = [&out](Progress& progress) {
    out << "\r\x1b[K" << progressLine(progress) << std::endl;
  };
  return {.onBatchEnd = redraw, .onEpochEnd = finish};
}

}  // namespace weft
