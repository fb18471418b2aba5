// The codecs, on the files that samples.py writes.
#include <weft/image.h>

#include <filesystem>

#include "ops/reference.h"
#include "support.h"

namespace weft::test {
namespace {

struct Sample {
  std::string name;  ///< Up to the first dot.
  std::string rest;
  std::string bytes;
};

std::string samplePath(const std::string& name) { return WEFT_SAMPLES "/" + name; }

std::vector<Sample> samplesIn(const std::string& folder) {
  std::vector<Sample> samples;
  for (const auto& entry : std::filesystem::directory_iterator(samplePath(folder))) {
    const std::string file = entry.path().filename();
    const size_t dot = file.find('.');
    if (file.ends_with(".npy")) continue;
    samples.push_back({file.substr(0, dot), file.substr(dot + 1), readFile(entry.path())});
  }
  EXPECT_GT(samples.size(), 25);
  return samples;
}

Tensor rgbaOf(const Sample& sample) { return readNpy(samplePath("good/" + sample.name + ".npy")); }

int topLevelOf(const Sample& sample) {
  return sample.name.find("x16-bits") == std::string::npos ? 255 : 65535;
}

Tensor channelsOf(const Tensor& rgba, int count) {
  const Tensor chosen[] = {ints({0}), ints({0, 3}), ints({0, 1, 2}), ints({0, 1, 2, 3})};
  return gather(rgba, chosen[count - 1], -1);
}

/// Nothing if it is refused. The copy ends where the bytes do, so a sanitizer sees any overrun.
std::optional<Tensor> tryToDecode(std::string_view bytes, const DecodeImageOptions& options = {}) {
  const std::vector<char> copy(bytes.begin(), bytes.end());
  try {
    return decodeImage({copy.data(), copy.size()}, options, "upload");
  } catch (const Error& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with("upload: ")) << error.what();
    return std::nullopt;
  }
}

/// The libraries would print their warnings if they were let.
class Codecs : public testing::Test {
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override { EXPECT_EQ(testing::internal::GetCapturedStderr(), ""); }
};

TEST_F(Codecs, EveryKindOfFileDecodesToEachNumberOfChannels) {
  for (const Sample& sample : samplesIn("good")) {
    SCOPED_TRACE(sample.name);
    const Tensor rgba = rgbaOf(sample);
    EXPECT_SAME(decodeImage(sample.bytes), channelsOf(rgba, std::stoi(sample.rest)));
    EXPECT_SAME(decodeImage(sample.bytes, {.channels = 3}), channelsOf(rgba, 3));
    EXPECT_SAME(decodeImage(sample.bytes, {.channels = 4}), rgba);

    // libpng rounds down, and its weights have 15 bits.
    const Tensor luma = sum(rgba * tensor({0.299, 0.587, 0.114, 0}), -1, true);
    const double pngError = topLevelOf(sample) == 255 ? 1.01 : 4;
    const Tensor grey = decodeImage(sample.bytes, {.channels = 1});
    ASSERT_EQ(grey.shape(), luma.shape());
    EXPECT_LE(max(abs(grey - luma)).item<double>(), sample.rest.ends_with("png") ? pngError : 0.75);
  }
}

TEST_F(Codecs, AnAnimationMayGiveOnlyItsFirstFrame) {
  for (const Sample& sample : samplesIn("good")) {
    const Tensor all = rgbaOf(sample);
    EXPECT_SAME(decodeImage(sample.bytes, {.channels = 4, .expandAnimations = false}),
                all.rank() == 4 ? unstack(all)[0] : all)
        << sample.name;
  }
}

TEST_F(Codecs, ALowerLimitCountsEveryFrame) {
  for (const Sample& sample : samplesIn("good")) {
    const int64_t pixels = rgbaOf(sample).size() / 4;
    EXPECT_TRUE(tryToDecode(sample.bytes, {.maxPixels = pixels})) << sample.name;
    EXPECT_REFUSED(decodeImage(sample.bytes, {.maxPixels = pixels - 1}), "past the limit")
        << sample.name;
  }
}

TEST_F(Codecs, NarrowDTypesHoldTheSameLevels) {
  for (const char* folder : {"good", "turned"}) {
    for (const Sample& sample : samplesIn(folder)) {
      const int channels = std::array{0, 1, 3, 4}[sample.bytes.size() % 4];
      const Tensor levels = decodeImage(sample.bytes, {.channels = channels});
      const Tensor words = decodeImage(sample.bytes, {.channels = channels, .dtype = "uint16"});
      EXPECT_TRUE(std::ranges::equal(words.data<uint16_t>(), levels.data<int32_t>()))
          << sample.name;
      if (topLevelOf(sample) > 255) continue;
      const Tensor bytes = decodeImage(sample.bytes, {.channels = channels, .dtype = "uint8"});
      EXPECT_TRUE(std::ranges::equal(bytes.data<uint8_t>(), levels.data<int32_t>())) << sample.name;
    }
  }
}

TEST_F(Codecs, PhotosAreTurnedUprightUnlessExifIsIgnored) {
  for (const Sample& sample : samplesIn("turned")) {
    const std::string stem = samplePath("turned/" + sample.name);
    EXPECT_SAME(decodeImage(sample.bytes), readNpy(stem + ".npy")) << sample.name;
    EXPECT_SAME(decodeImage(sample.bytes, {.ignoreExif = true}), readNpy(stem + "-stored.npy"))
        << sample.name;
  }
  EXPECT_SAME(readImage(samplePath("options/turned.webp"), {.channels = 3}),
              readNpy(samplePath("options/turned.npy")));
}

TEST_F(Codecs, AJpegIsTurnedWhenItIsShrunkOrCutShort) {
  const std::string bytes = readFile(samplePath("turned/jpeg-6.jpeg"));
  for (DecodeImageOptions options : {DecodeImageOptions{.ratio = 2}, {.acceptableFraction = 0.1}}) {
    const std::string part = bytes.substr(0, bytes.size() - (options.ratio == 1 ? 200 : 0));
    const Tensor upright = decodeImage(part, options);
    options.ignoreExif = true;
    EXPECT_SAME(upright, reverse(transpose(decodeImage(part, options), {1, 0, 2}), 1));
  }
}

TEST_F(Codecs, APngMayHave16Bits) {
  const Tensor deep = readNpy(samplePath("good/4x16-bits-png.npy"));
  EXPECT_SAME(readImage(samplePath("good/4x16-bits-png.4.png"), {.eightBits = true}),
              floorDiv(deep, ints(256)));
  EXPECT_SAME(decodeImage(encodePng(deep, 1, 16)), deep);
  EXPECT_SAME(decodeImage(encodePng(tensor({{-1, 12, 300.6, 1e9}}), 1, 16)).flatten(),
              ints({0, 12, 301, 65535}));
  EXPECT_REFUSED(encodePng(deep, 1, 12), "bits must be 8 or 16, but is 12");
}

TEST_F(Codecs, ALargeBlankMaskIsNotTakenForABomb) {
  EXPECT_EQ(readImage(samplePath("options/mask.png")).shape(), Shape({5000, 6000, 1}));
  const std::string screen = readFile(samplePath("options/screen.webp"));
  EXPECT_LT(screen.size(), 1024);
  EXPECT_EQ(decodeImage(screen).shape(), Shape({2160, 3840, 3}));
}

TEST_F(Codecs, APhotoMayHave200Megapixels) {
  const Tensor photo = readImage(samplePath("options/200-megapixels.jpg"), {.ratio = 8});
  EXPECT_EQ(photo.shape(), Shape({1530, 2040, 1}));
  EXPECT_TRUE(all(photo == 128).item<bool>());
}

TEST_F(Codecs, ABatchOfOneIsEncodedAsItsImage) {
  const Tensor photo = readImage(samplePath("options/photo.png"));
  EXPECT_EQ(encodeJpeg(expandDims(photo)), readFile(samplePath("options/usual.jpg")));
  EXPECT_SAME(decodeImage(encodePng(expandDims(photo))), photo);
  EXPECT_REFUSED(encodePng(stack({photo, photo})), "the shape is [2,80,64,3]");
}

TEST_F(Codecs, GreyIsMixedInLinearLightIfAPngStatesItsGamma) {
  const Tensor grey = readImage(samplePath("options/primaries.png"), {.channels = 1});
  const Tensor expected = 255 * pow(tensor({0.299, 0.587, 0.114}, {1, 3, 1}), 1 / 2.2);
  EXPECT_LE(max(abs(grey - expected)).item<double>(), 1);
}

TEST_F(Codecs, BadFilesAreRefusedBeforeMemoryIsTaken) {
  for (const Sample& sample : samplesIn("bad")) {
    const int64_t before = memory().numBytesCached;
    EXPECT_REFUSED(decodeImage(sample.bytes, "upload"), "upload: ", sample.name) << sample.rest;
    EXPECT_LE(memory().numBytesCached, before) << sample.name << sample.rest;
  }
}

TEST_F(Codecs, AFileThatIsCutShortIsRefusedUnlessItsPixelsAreWhole) {
  for (const Sample& sample : samplesIn("good")) {
    const Tensor whole = decodeImage(sample.bytes);
    for (size_t cut = 1; cut <= sample.bytes.size(); cut += 1 + cut / 20) {
      for (const size_t length : {cut - 1, sample.bytes.size() - cut}) {
        const std::optional<Tensor> image = tryToDecode(sample.bytes.substr(0, length));
        if (!image) continue;
        // A GIF that is cut between two frames is one that lacks only its end marker.
        const Tensor expected =
            sample.rest.ends_with("gif") ? slice(whole, {0}, {image->shape()[0]}) : whole;
        EXPECT_SAME(*image, expected) << sample.name << " at " << length;
      }
    }
  }
}

TEST_F(Codecs, ChangedBytesGiveAnImageOrAnError) {
  for (const Sample& sample : samplesIn("good")) {
    Random random(sample.bytes.size());
    for (int round = 0; round < 150; ++round) {
      std::string bytes = sample.bytes;
      // Headers steer the most code.
      const int64_t reach = std::min<int64_t>(std::ssize(bytes), round % 2 == 0 ? 70 : INT_MAX);
      do {
        bytes[random.between(0, reach - 1)] =
            static_cast<char>(random.between(0, random.oneIn(2) ? 255 : 8));
      } while (random.oneIn(2));
      const int channels = std::array{0, 1, 3, 4}[random.between(0, 3)];
      const auto image = tryToDecode(
          bytes,
          {.channels = channels, .maxPixels = 10000, .tryRecoverTruncated = random.oneIn(4)});
      if (image) {
        const auto [least, most] = std::ranges::minmax(image->data<int32_t>());
        EXPECT_TRUE(least >= 0 && most <= topLevelOf(sample))
            << sample.name << " in round " << round;
      }
    }
  }
}

TEST_F(Codecs, JpegOptionsDoWhatPillowsDo) {
  const std::string bytes = readFile(samplePath("options/photo.jpg"));
  for (const int ratio : {2, 4, 8}) {
    EXPECT_SAME(decodeImage(bytes, {.ratio = ratio}),
                readNpy(samplePath("options/ratio-" + std::to_string(ratio) + ".npy")));
  }
  EXPECT_SAME(decodeImage(bytes, {.fancyUpscaling = false, .fastDct = true}),
              readNpy(samplePath("options/draft.npy")));
  EXPECT_REFUSED(decodeImage(bytes, {.channels = 2}), "channels must be 0, 1, 3 or 4, but is 2");
  EXPECT_REFUSED(decodeImage(bytes, {.maxPixels = kMaxPixels + 1}), "maxPixels must be from 1 to");
  EXPECT_REFUSED(decodeImage(bytes, {.ratio = 3}), "ratio must be 1, 2, 4 or 8, but is 3");
  EXPECT_REFUSED(decodeImage(bytes, {.acceptableFraction = kNaN}), "must be from 0 to 1");
}

TEST_F(Codecs, PartOfAJpegMayBeAccepted) {
  const std::string bytes = readFile(samplePath("options/photo.jpg"));
  const std::string part = bytes.substr(0, bytes.size() * 3 / 4);
  const auto top = [](const Tensor& image) { return slice(image, {0}, {30}); };
  const auto bottom = [](const Tensor& image) { return slice(image, {79}, {1}); };
  EXPECT_REFUSED(decodeImage(part, {.acceptableFraction = 0.9}), "the file is cut short");
  for (const auto& [options, filler] : {std::pair{DecodeImageOptions{.acceptableFraction = 0.3}, 0},
                                        {{.tryRecoverTruncated = true}, 128}}) {
    const Tensor image = decodeImage(part, options);
    EXPECT_SAME(top(image), top(readNpy(samplePath("options/accurate.npy"))));
    EXPECT_SAME(bottom(image), fill({1, 64, 3}, filler, DType::int32));
  }
}

TEST_F(Codecs, JpegsAreTheBytesThatPillowWrites) {
  const Tensor photo = readImage(samplePath("options/photo.png"));
  EXPECT_EQ(encodeJpeg(photo), readFile(samplePath("options/usual.jpg")));
  EXPECT_EQ(encodeJpeg(unstack(photo, 2)[0]), readFile(samplePath("options/grey.jpg")));
  EXPECT_EQ(encodeJpeg(photo, {.progressive = true}),
            readFile(samplePath("options/progressive.jpg")));
  const EncodeJpegOptions small{.quality = 30,
                                .optimizeSize = true,
                                .chromaDownsampling = false,
                                .xDensity = 72,
                                .yDensity = 96};
  EXPECT_EQ(encodeJpeg(photo, small), readFile(samplePath("options/small.jpg")));
}

TEST_F(Codecs, APngKeepsItsPixelsAtEveryLevel) {
  for (int channels = 1; channels <= 4; ++channels) {
    const Tensor image = randomUniform({30, 40, channels}, 0, 4, DType::int32, 1);
    for (const int level : {-1, 0, 9}) EXPECT_SAME(decodeImage(encodePng(image, level)), image);
    EXPECT_GT(std::ssize(encodePng(image, 0)), image.size());
    EXPECT_LT(std::ssize(encodePng(image, 9)), image.size() * 2 / 3);
  }
  const Tensor wide = zeros({1, 1000001, 1}, DType::int32);
  EXPECT_EQ(decodeImage(encodePng(wide)).shape(), wide.shape());
}

TEST_F(Codecs, ValuesAreRoundedAndHeldInRange) {
  const auto written = [](const Tensor& row) {
    return squeeze(decodeImage(encodePng(expandDims(row))));
  };
  EXPECT_SAME(written({-kInf, -1, 0.5, 1.5, 254.6, 1e20}), ints({0, 0, 0, 2, 255, 255}));
  EXPECT_SAME(written(ints({-1, 7, 256})), ints({0, 7, 255}));
  EXPECT_SAME(written(tensor({0, 1}) > 0), ints({0, 255}));
}

TEST_F(Codecs, WhatCannotBeEncodedIsRefused) {
  const Tensor dot = zeros({1, 1, 3});
  EXPECT_REFUSED(encodePng(dot, 10), "compression must be from -1 to 9");
  EXPECT_REFUSED(encodePng(zeros({1, 1, 5})), "the shape is [1,1,5]");
  EXPECT_REFUSED(encodePng(zeros({0, 1})), "the shape is [0,1]");
  EXPECT_REFUSED(encodeJpeg(zeros({1, 1, 4})), "a JPEG has 1 or 3 channels");
  EXPECT_REFUSED(encodeJpeg(zeros({1, 65501})), "65500");
  EXPECT_REFUSED(encodeJpeg(tensor({{1}, {kNaN}})), "encodeJpeg: the image holds NaN");
  EXPECT_REFUSED(encodeJpeg(tensor({{0, 256}}, "uint16")), "the levels have 16 bits");
  EXPECT_EQ(encodeJpeg(tensor({{0, 255}}, "uint16")), encodeJpeg(tensor({{0, 255}})));
  EXPECT_REFUSED(encodeJpeg(complex(dot, dot)), "must be real");
  EXPECT_REFUSED(encodeJpeg(dot, {.quality = 101}), "quality must be from 0 to 100");
  EXPECT_REFUSED(encodeJpeg(dot, {.densityUnit = "mm"}), "'in' or 'cm'");
  EXPECT_REFUSED(encodeJpeg(dot, {.yDensity = 65536}), "a density must be from 1 to 65535");
  EXPECT_REFUSED(encodeJpeg(dot, {.xmpMetadata = std::string(65505, 'x')}), "limit of 65504");
  EXPECT_GT(encodeJpeg(dot, {.xmpMetadata = std::string(65504, 'x')}).size(), 65504);
}

}  // namespace
}  // namespace weft::test
