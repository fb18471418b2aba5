#include "task.h"

#include <exception>
#include <memory>
#include <tuple>

#include "call.h"
#include "formats/files/file.h"

namespace weft::addon {
namespace {

struct Task {
  std::function<Outcome()> work;
  Outcome outcome;
  std::exception_ptr failure;
  napi_ref borrowed = nullptr;
  napi_deferred promise = nullptr;
  napi_async_work handle = nullptr;
};

void executeTask(napi_env /*env*/, void* data) {
  Task& task = *static_cast<Task*>(data);
  try {
    task.outcome = task.work();
  } catch (...) {
    task.failure = std::current_exception();
  }
}

void completeTask(napi_env env, napi_status /*status*/, void* data) {
  const std::unique_ptr<Task> task(static_cast<Task*>(data));
  int errorNumber = 0;
  const napi_value result = guarded(env, [&] {
    try {
      if (task->failure) std::rethrow_exception(task->failure);
    } catch (const FileError& error) {
      errorNumber = error.number;
      throw;
    }
    return task->outcome(Js(env));
  });
  // In a worker that is being terminated these calls fail, and nobody waits for the promise.
  if (result != nullptr) {
    napi_resolve_deferred(env, task->promise, result);
  } else {
    napi_value error = nullptr;
    napi_value number = nullptr;
    napi_get_and_clear_last_exception(env, &error);
    napi_create_int32(env, -errorNumber, &number);  // Node's are negative.
    if (errorNumber != 0) napi_set_named_property(env, error, "errno", number);
    napi_reject_deferred(env, task->promise, error);
  }
  napi_delete_reference(env, task->borrowed);
  napi_delete_async_work(env, task->handle);
}

}  // namespace

napi_value startTask(const Js& js, napi_value borrowed, std::function<Outcome()> work) {
  auto task = std::make_unique<Task>();
  task->work = std::move(work);
  const auto promise = js.get<napi_value>(napi_create_promise, &task->promise);
  task->borrowed = js.get<napi_ref>(napi_create_reference, borrowed, 1);
  task->handle = js.get<napi_async_work>(napi_create_async_work, nullptr, js.from("weft-node"),
                                         executeTask, completeTask, task.get());
  js.call(napi_queue_async_work, task->handle);
  std::ignore = task.release();
  return promise;
}

}  // namespace weft::addon
