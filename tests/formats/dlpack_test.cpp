// What NumPy's arrays, in dlpack/numpy_test.py, don't reach.
#include <dlpack/dlpack.h>
#include <weft/dlpack.h>

#include <cstring>

#include "support.h"

namespace weft::test {
namespace {

/// Two float32 elements that another library offers.
struct Offer {
  alignas(float) std::array<std::byte, 32> memory{};
  int64_t length = 2;
  int64_t stride = 1;
  int deletions = 0;
  DLManagedTensor managed{{memory.data(), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, &stride, 0},
                          &deletions,
                          [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
};

TEST(DLPack, OffsetsAndStridesAreFollowedAtAnyAlignment) {
  for (const uint64_t offset : {4, 5}) {
    for (const int64_t stride : {1, 3}) {
      Offer offer;
      offer.managed.dl_tensor.byte_offset = offset;
      offer.stride = stride;
      for (const int i : {0, 1}) {
        const float value = 1.5F + static_cast<float>(i);
        std::memcpy(&offer.memory[offset + i * stride * 4], &value, 4);
      }
      EXPECT_SAME(fromDLPack(&offer.managed), tensor({1.5, 2.5}));
      EXPECT_EQ(offer.deletions, 1);
    }
  }
}

TEST(DLPack, WhatIsRefusedStaysTheCallers) {
  const auto refused = [](const std::function<void(DLTensor&)>& spoil, const std::string& why) {
    Offer offer;
    spoil(offer.managed.dl_tensor);
    EXPECT_REFUSED(fromDLPack(&offer.managed), "fromDLPack", why);
    EXPECT_EQ(offer.deletions, 0);
  };
  refused([](DLTensor& t) { t.device.device_type = kDLCUDA; }, "CUDA");
  refused([](DLTensor& t) { t.dtype.lanes = 4; }, "4 lanes");
  refused([](DLTensor& t) { t.dtype.code = 99; }, "code 99");
  refused([](DLTensor& t) { t.ndim = -1; }, "rank -1");
  refused([](DLTensor& t) { t.shape[0] = -2; }, "negative");
  refused([](DLTensor& t) { t.data = nullptr; }, "null");
  EXPECT_REFUSED(fromDLPack(nullptr), "null");
  EXPECT_REFUSED(toDLPack(tensor({"a"})), "toDLPack", "strings");
}

TEST(DLPack, BoolsAndBFloat16HaveTheirCodes) {
  for (const auto& [dtype, code, bits] :
       {std::tuple{DType::boolean, 6, 8}, {DType::bfloat16, 4, 16}}) {
    DLManagedTensor* managed = toDLPack(tensor({1, 0}, dtype));
    EXPECT_EQ(managed->dl_tensor.dtype.code, code);
    EXPECT_EQ(managed->dl_tensor.dtype.bits, bits);
    EXPECT_SAME(fromDLPack(managed), tensor({1, 0}, dtype));
  }
}

TEST(DLPack, WhatIsLentOutNeverChanges) {
  std::vector<float> mine(2000, 1);
  Tensor own = ones({2000});
  const std::array lent{toDLPack(borrow(mine.data(), {2000})), toDLPack(own)};
  mine[0] = 9;
  own = sliceUpdate(std::move(own), 9, {0});
  for (DLManagedTensor* managed : lent) EXPECT_SAME(fromDLPack(managed), ones({2000}));
}

}  // namespace
}  // namespace weft::test
