// What numpy_test.py loads, to hand tensors to Weft and take them back.
#include <weft/dlpack.h>
#include <weft/weft.h>

#include <cstdio>

extern "C" {

/// The tensor again, or with `isReversed` backwards along every axis. After an error, null.
DLManagedTensor* throughWeft(DLManagedTensor* given, bool isReversed, char* error, size_t room) {
  try {
    const weft::Tensor x = weft::fromDLPack(given);
    return weft::toDLPack(isReversed ? x.reverse() : x);
  } catch (const weft::Error& refusal) {
    std::snprintf(error, room, "%s", refusal.what());
    return nullptr;
  }
}

int64_t bytesInUse() { return weft::memory().numBytes; }
}
