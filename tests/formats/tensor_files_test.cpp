// Dtypes, names and memory. tests/command checks the formats themselves against NumPy.
#include <weft/image.h>
#include <weft/npz.h>
#include <weft/weights.h>

#include <filesystem>

#include "base/dtype.h"
#include "formats/arrays/elements.h"
#include "support.h"

namespace weft::test {
namespace {

using arrays::bytesOf;

class TensorFiles : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }
  std::string path(const std::string& name) const { return folder_ + "/" + name; }

 private:
  std::string folder_ = testing::TempDir() + "weft-XXXXXX";
};

template <class T>
Tensor storedAs(const std::vector<T>& values) {
  HostBuffer buffer(kDTypeOf<T>, std::ssize(values));
  std::ranges::copy(values, buffer.data<T>());
  return tensor(std::move(buffer), {std::ssize(values)});
}

/// Three elements of every dtype but string, in which every byte counts.
NamedTensors oneOfEachDType() {
  NamedTensors all;
  for (const DTypeTraits& traits : kDTypeTraits) {
    const DType dtype = dtypeNamed(traits.name);
    if (dtype == DType::string) continue;
    HostBuffer buffer(dtype, 3);
    auto* bytes = static_cast<uint8_t*>(buffer.bytes());
    for (size_t i = 0; i < buffer.byteSize(); ++i)
      bytes[i] = dtype == DType::boolean ? i % 2 : 31 + i;
    all.push_back({"é/" + std::string(traits.name), tensor(std::move(buffer), {3, 1})});
  }
  all.push_back({"", zeros({2, 0})});
  return all;
}

void expectSameBits(const NamedTensors& actual, const NamedTensors& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    const auto& [name, x] = expected[i];
    EXPECT_EQ(actual[i].name, name);
    EXPECT_EQ(actual[i].tensor.dtype(), x.dtype()) << name;
    EXPECT_EQ(actual[i].tensor.shape(), x.shape()) << name;
    EXPECT_EQ(bytesOf(actual[i].tensor), bytesOf(x)) << name;
  }
}

TEST_F(TensorFiles, SafetensorsKeepEveryDTypeAndTheirMetadata) {
  const Metadata metadata{{"format", "pt"}, {"a \"quote\"", "\n"}};
  writeSafetensors(path("a"), oneOfEachDType(), metadata);
  expectSameBits(readSafetensors(path("a")), oneOfEachDType());
  expectSameBits(mapSafetensors(path("a")), oneOfEachDType());
  EXPECT_EQ(readSafetensorsMetadata(path("a")), metadata);
  EXPECT_EQ(readFile(path("a")), encodeSafetensors(oneOfEachDType(), metadata));
  EXPECT_TRUE(decodeSafetensors(encodeSafetensors({})).empty());
}

TEST_F(TensorFiles, NumPysFilesKeepEveryDTypeThatItHas) {
  NamedTensors tensors = oneOfEachDType();
  std::erase_if(tensors, [](const auto& each) { return each.tensor.dtype() == DType::bfloat16; });
  for (const bool compress : {false, true}) {
    writeNpz(path("a"), tensors, {compress});
    expectSameBits(readNpz(path("a")), tensors);
  }
  for (const auto& [name, x] : tensors) {
    writeNpy(path("a"), x);
    expectSameBits({{name, readNpy(path("a"), {.keepDType = true})}}, {{name, x}});
    expectSameBits({{name, mapNpy(path("a"))}}, {{name, x}});
  }
  EXPECT_TRUE(decodeNpz(encodeNpz({})).empty());
}

TEST_F(TensorFiles, BFloat16IsFloat32ToNumPy) {
  const std::string bytes = encodeNpy(storedAs<BFloat16>({BFloat16(-0x1.02p100)}));
  EXPECT_SAME(decodeNpy(bytes, {.keepDType = true}), tensor({-0x1.02p100}));
}

TEST_F(TensorFiles, NumbersAreNarrowedUnlessAsked) {
  EXPECT_SAME(decodeNpy(encodeNpy(storedAs<double>({0.1}))), tensor({0.1}));
  EXPECT_SAME(decodeNpy(encodeNpy(storedAs<uint8_t>({200}))), ints({200}));
  EXPECT_REFUSED(decodeNpy(encodeNpy(storedAs<int64_t>({0, int64_t{1} << 31}))),
                 "element 1 is 2147483648, which doesn't fit in int32");

  const auto kept = [](std::string_view text) {
    return NamedTensors{{"", decodeJson(text, {.keepDType = true})}};
  };
  expectSameBits(kept("[9007199254740993, true]"),
                 {{"", storedAs<int64_t>({9007199254740993, 1})}});
  expectSameBits(kept("[1700000001, 0.1, 123456789012345680000]"),
                 {{"", storedAs<double>({1700000001, 0.1, 1.2345678901234568e20})}});
  EXPECT_REFUSED(kept("[9007199254740993, 0.5]"), "would round 9007199254740993");
  EXPECT_REFUSED(kept("[18446744073709551615]"), "would round 18446744073709551615");
}

TEST_F(TensorFiles, WhatAFormatCannotHoldIsRefusedAndNothingIsWritten) {
  const Tensor x = ones({1});
  for (const auto& write : std::vector<std::function<void(const NamedTensors&)>>{
           [&](const auto& tensors) { writeNpz(path("a"), tensors); },
           [&](const auto& tensors) { writeSafetensors(path("a"), tensors); }}) {
    EXPECT_REFUSED(write({{"w", x}, {"w", x}}), "named 'w'");
    EXPECT_REFUSED(write({{"w", tensor({"text"})}}), "'w'", "string");
    EXPECT_REFUSED(write({{"w", Tensor()}}), "'w'");
    EXPECT_REFUSED(write({{"\xff", x}}), "UTF-8");
  }
  EXPECT_REFUSED(writeSafetensors(path("a"), {{"__metadata__", x}}), "can't be named");
  EXPECT_REFUSED(writeWeights(path("a"), {{"w", storedAs<double>({0.1})}}), "'w'", "no float64");
  EXPECT_TRUE(std::filesystem::is_empty(path("")));
}

TEST_F(TensorFiles, OnlyAMappedTensorIsTheFilesOwnMemory) {
  const Tensor x = range(0, 5000);
  writeNpy(path("a.npy"), x);
  writeSafetensors(path("a.safetensors"), {{"odd", tensor({true})}, {"x", x}});
  const Tensors read{readNpy(path("a.npy")), readSafetensors(path("a.safetensors"))["x"]};
  const int64_t before = memory().numBytes;
  const Tensors mapped{mapNpy(path("a.npy")), mapSafetensors(path("a.safetensors"))["x"]};
  EXPECT_LT(memory().numBytes - before, 5000);
  for (const char* name : {"a.npy", "a.safetensors"}) {
    writeFile(path(name), "replaced");
  }
  for (const Tensor& each : mapped) EXPECT_SAME(each + 1, x + 1);

  writeNpy(path("b.npy"), x);
  const Tensor kept = readNpy(path("b.npy"));
  std::filesystem::resize_file(path("b.npy"), 0);
  for (const Tensor& each : {kept, read[0], read[1]}) EXPECT_SAME(each, x);
  EXPECT_REFUSED(mapNpy(path("b.npy")), "it is not a .npy file");
}

TEST_F(TensorFiles, ImagesGoInAndOutAsUint8AndUint16) {
  const Tensor bytes = storedAs<uint8_t>({0, 7, 255, 128}).reshape({2, 2, 1});
  const Tensor words = storedAs<uint16_t>({0, 257, 65535, 4660}).reshape({2, 2, 1});
  EXPECT_SAME(decodeImage(encodePng(words)).flatten(), ints({0, 257, 65535, 4660}));
  for (const Tensor& image : {bytes, words}) {
    expectSameBits({{"", decodeImage(encodePng(image), {.dtype = image.dtype()})}}, {{"", image}});
  }
  EXPECT_REFUSED(decodeImage(encodePng(words), {.dtype = "uint8"}), "uint8 can't hold its 16 bits");
  EXPECT_EQ(bytesOf(decodeImage(encodePng(words), {.eightBits = true, .dtype = "uint8"})),
            std::string_view("\0\x01\xff\x12", 4));
  EXPECT_REFUSED(decodeImage(encodePng(bytes), {.dtype = "int8"}), "int32, uint8 or uint16");
  EXPECT_SAME(
      decodeImage(encodePng(storedAs<double>({-1, 0.5 + 1e-12, 1e30}).reshape({1, 3}))).flatten(),
      ints({0, 1, 255}));
}

}  // namespace
}  // namespace weft::test
