#include "backends/late_checks.h"

#include <utility>

namespace weft {
namespace {

thread_local LateChecks* innermostChecks = nullptr;

}  // namespace

LateChecks::LateChecks() : outer_(std::exchange(innermostChecks, this)) {}

LateChecks::~LateChecks() { innermostChecks = outer_; }

bool LateChecks::areCollected() { return innermostChecks != nullptr; }

void LateChecks::add(Check check) {
  if (innermostChecks == nullptr) return check();
  innermostChecks->checks_.push_back(std::move(check));
}

void LateChecks::runAll() {
  for (LateChecks* each = innermostChecks; each != nullptr; each = each->outer_) each->run();
}

void LateChecks::run() {
  // A check reads from the device too, which must not lead back here.
  LateChecks* const innermost = std::exchange(innermostChecks, nullptr);
  try {
    for (; passed_ < checks_.size(); ++passed_) {
      checks_[passed_]();
      checks_[passed_] = nullptr;
    }
  } catch (...) {
    innermostChecks = innermost;
    throw;
  }
  innermostChecks = innermost;
}

}  // namespace weft
