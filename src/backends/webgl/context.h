#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "backends/webgl/gl.h"

namespace weft::webgl {

/// A GL context of Weft's own. The folders egl and browser each have one.
class Context {
 public:
  /// Throws an error that says what is missing.
  static std::unique_ptr<Context> create();

  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// Calls `task` with the context current, one task at a time, and passes on what it throws.
  /// Tasks may nest. The rest of this class, and all of GL, is for use inside one.
  virtual void run(const std::function<void()>& task) = 0;

  /// The same for a task that doesn't throw, but it may return first. Tasks run in the order of
  /// these calls. `bytes` is the main memory that the task keeps alive: while those that are queued
  /// keep too much, the call waits.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a context with a queue keeps it.
  virtual void post(std::function<void()> task, int64_t /*bytes*/) { run(task); }

  /// From now on, runs this task once each time that there has been no other for some seconds. A
  /// context without a thread of its own never does.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a context with a thread keeps it.
  virtual void whenIdle(std::function<void()> /*task*/) {}

  /// Whether the driver has reset or withdrawn the context. It is quick to ask.
  virtual bool isLost() = 0;

  /// The invocations that a work group may have. OpenGL ES 3.1 promises only half as many.
  static constexpr int kGroupSize = 256;

  /// Whether it has compute shaders, with groups of that size.
  virtual bool hasCompute() const { return false; }

  /// Runs the current compute program, with these textures as its images.
  virtual void dispatch(std::span<const GLuint> /*images*/, int /*groupsAcross*/,
                        int /*groupsDown*/) {}

  /// The GPU's name.
  virtual std::string renderer() = 0;
};

}  // namespace weft::webgl
