#include "lock.h"

#include <sys/file.h>

#include <cerrno>

namespace weft::addon {
namespace {

napi_value tryLock(const Call& call) {
  // Any other error means that the file system has no locks, and so nobody holds one.
  const bool isFree =
      flock(call.js.integer(call.args[0]), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
  return call.js.get<napi_value>(napi_get_boolean, isFree);
}

constexpr Export kLockExports[] = {{"tryLock", entry<tryLock>}};

}  // namespace

std::span<const Export> lockExports() { return kLockExports; }

}  // namespace weft::addon
