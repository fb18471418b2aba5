// Work that runs on one of Node's worker threads, while the event loop goes on.
#pragma once

#include <functional>

#include "js.h"

namespace weft::addon {

/// Turns what a task has found into a JavaScript value, back on JavaScript's thread.
using Outcome = std::function<napi_value(const Js&)>;

/// A promise of the outcome of `work`. An error from the system has its number in `errno`.
/// `borrowed` is an object whose memory the work uses, and is kept alive meanwhile.
napi_value startTask(const Js& js, napi_value borrowed, std::function<Outcome()> work);

}  // namespace weft::addon
