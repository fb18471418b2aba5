#include "eager/profiler.h"

#include <weft/runtime.h>

#include <utility>

namespace weft {

/// One call of `profile`. An enclosing one sees its kernels too.
struct ProfileSession {
  ProfileSession() : outer(std::exchange(KernelTimer::session_, this)) {}
  ProfileSession(const ProfileSession&) = delete;
  ProfileSession& operator=(const ProfileSession&) = delete;
  ~ProfileSession() { KernelTimer::session_ = outer; }

  static int64_t storedBytes() {
    const MemoryInfo now = memory();
    return now.numBytes + now.numBytesInGPU;
  }

  ProfileSession* outer;
  int64_t bytesAtStart = storedBytes();
  ProfileInfo info;
};

void KernelTimer::start() {
  backend_.finish();
  start_ = std::chrono::steady_clock::now();
}

void KernelTimer::record(std::string_view name, int64_t outputSize) const {
  backend_.finish();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start_;
  const int64_t bytes = ProfileSession::storedBytes();
  for (ProfileSession* session = session_; session != nullptr; session = session->outer) {
    ProfileInfo& info = session->info;
    info.kernels.push_back({std::string(name), backend_.name(), outputSize, time.count()});
    info.peakBytes = std::max(info.peakBytes, bytes - session->bytesAtStart);
  }
}

ProfileInfo profile(const std::function<Tensor()>& f) {
  ProfileSession session;
  session.info.result = f();
  if (session.info.result.defined()) eval(session.info.result);
  session.info.newBytes = ProfileSession::storedBytes() - session.bytesAtStart;
  session.info.peakBytes = std::max(session.info.peakBytes, session.info.newBytes);
  return std::move(session.info);
}

}  // namespace weft
