#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace weft::webgl {

/// A thread that runs tasks for others while they wait. A GL context is current on one thread, so
/// giving it its own serves every caller and never disturbs a context that the program has.
class HomeThread {
 public:
  HomeThread();
  HomeThread(const HomeThread&) = delete;
  HomeThread& operator=(const HomeThread&) = delete;
  ~HomeThread();

  void run(const std::function<void()>& task);

 private:
  void serve();
  void await(bool busy);
  void announce(bool busy);

  const pid_t process_;
  std::mutex turn_;
  const std::function<void()>* task_ = nullptr;  ///< Null to stop.
  std::exception_ptr error_;
  std::atomic<bool> busy_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace weft::webgl
