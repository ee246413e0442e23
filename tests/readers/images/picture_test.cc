#include "readers/images/picture.h"

#include <gmock/gmock.h>
#include <zlib.h>

#include "core/shape.h"
#include "support/errors.h"
#include "support/picture_bytes.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;
using Pixels = std::vector<float>;
using Samples = std::vector<std::uint8_t>;

Pixels pixels_of(const std::string& file, const Shape& shape, double crop = 0) {
  Pixels pixels(element_count(shape));
  read_picture(std::as_bytes(std::span(file)), shape, pixels, crop);
  return pixels;
}

TEST(Picture, ReadsEveryKindOfPng) {
  const Samples grey{0, 10, 200, 255, 7, 8};
  for (const bool interlaced : {false, true}) {
    EXPECT_THAT(pixels_of(png_bytes(2, 3, grey, {.interlaced = interlaced}), {2, 3, 1}),
                ElementsAre(0, 10, 200, 255, 7, 8));
  }
  EXPECT_THAT(pixels_of(png_bytes(1, 1, {9}), {1, 1, 3}), ElementsAre(9, 9, 9));
  EXPECT_THAT(pixels_of(png_bytes(1, 3, {0b1010'0000}, {.depth = 1}), {1, 3, 1}),
              ElementsAre(255, 0, 255));
  const PngStyle palette{.colour_type = PNG_COLOR_TYPE_PALETTE, .palette = {{1, 2, 3}, {4, 5, 6}}};
  EXPECT_THAT(pixels_of(png_bytes(1, 2, {1, 0}, palette), {1, 2, 3}),
              ElementsAre(4, 5, 6, 1, 2, 3));
  const std::string primaries =
      png_bytes(1, 3, {255, 0, 0, 0, 255, 0, 0, 0, 255}, {PNG_COLOR_TYPE_RGB});
  EXPECT_THAT(pixels_of(primaries, {1, 3, 1}), ElementsAre(76, 150, 29));
}

TEST(Picture, LaysWhatIsTransparentOverWhite) {
  EXPECT_THAT(pixels_of(png_bytes(1, 3, {0, 0, 0, 51, 10, 255}, {PNG_COLOR_TYPE_GA}), {1, 3, 1}),
              ElementsAre(255, 204, 10));
  EXPECT_THAT(pixels_of(png_bytes(1, 1, {100, 0, 255, 51}, {PNG_COLOR_TYPE_RGBA}), {1, 1, 3}),
              ElementsAre(224, 204, 255));
}

TEST(Picture, KeepsAllSixteenBits) {
  const std::string file = png_bytes(1, 3, {0, 1, 0x0f, 0xff, 0xff, 0xff}, {.depth = 16});
  EXPECT_TRUE(read_picture_header(std::as_bytes(std::span(file))).deep);
  EXPECT_THAT(pixels_of(file, {1, 3, 1}),
              Pointwise(FloatNear(1e-5), Pixels{1.F / 257, 4095.F / 257, 255}));
}

TEST(Picture, ResizesByATriangleFilter) {
  // Halving weighs the neighbours 1 : 3 : 3 : 1, and at an edge 3 : 3 : 1.
  const Samples ramp{0, 70, 140, 80, 160, 240};
  EXPECT_THAT(pixels_of(png_bytes(1, 6, ramp), {1, 3, 1}), ElementsAre(50, 111, 183));
  EXPECT_THAT(pixels_of(png_bytes(6, 1, ramp), {3, 1, 1}), ElementsAre(50, 111, 183));
  EXPECT_THAT(pixels_of(png_bytes(1, 2, {0, 100}), {1, 4, 1}), ElementsAre(0, 25, 75, 100));
}

TEST(Picture, KeepsItsProportionsWhenOnlyItsCentreIsSeen) {
  // A cubic keeps a plane, so each pixel tells where its own centre lay.
  Samples plane;
  for (int i = 0; i < 16 * 32; ++i) plane.push_back(4 * (i % 32) + 6 * (i / 32));
  const std::string file = png_bytes(16, 32, plane);
  const auto expect_centres = [&](const Shape& shape, double crop, float top, float left,
                                  int step) {
    Pixels expected;
    for (int y = 0; y < shape[0]; ++y) {
      for (int x = 0; x < shape[1]; ++x)
        expected.push_back(4 * (left + static_cast<float>(x * step)) +
                           6 * (top + static_cast<float>(y * step)));
    }
    EXPECT_EQ(pixels_of(file, shape, crop), expected) << to_string(shape);
  };
  expect_centres({16, 16, 1}, 1, 0, 8, 1);
  expect_centres({4, 4, 1}, 0.5, 4.5, 12.5, 2);
  expect_centres({4, 2, 1}, 0.5, 4.5, 14.5, 2);
  expect_centres({2, 8, 1}, 0.5, 6.5, 8.5, 2);  // Here it is the width that binds.
}

TEST(Picture, IsCroppedByACubicThatStaysWithinTheScale) {
  // Doubling weighs the neighbours -9 : 111 : 29 : -3.
  EXPECT_THAT(pixels_of(png_bytes(1, 8, {50, 50, 50, 50, 178, 178, 178, 178}), {1, 8, 1}, 0.5),
              ElementsAre(50, 47, 41, 76, 152, 187, 181, 178));
  EXPECT_THAT(pixels_of(png_bytes(1, 8, {0, 0, 0, 0, 255, 255, 255, 255}), {1, 8, 1}, 0.5),
              ElementsAre(0, 0, 0, 52, 203, 255, 255, 255));
}

/// Each of `values` fills a square.
Samples blocks(int down, int across, int side, const Samples& values) {
  const int channels = static_cast<int>(values.size()) / down / across;
  Samples samples;
  for (int i = 0; i < down * across * side * side; ++i) {
    const int block = i / (across * side * side) * across + i / side % across;
    for (int k = 0; k < channels; ++k) samples.push_back(values[block * channels + k]);
  }
  return samples;
}

TEST(Picture, ReadsGreyColourAndInkedJpegs) {
  for (const bool progressive : {false, true}) {
    const std::string file = jpeg_bytes(64, 64, blocks(1, 1, 64, {200, 100, 30}), "", progressive);
    EXPECT_THAT(pixels_of(file, {1, 1, 3}), Pointwise(FloatNear(1), Pixels{200, 100, 30}));
  }
  EXPECT_THAT(pixels_of(jpeg_bytes(8, 8, blocks(1, 1, 8, {77})), {1, 1, 3}),
              ElementsAre(77, 77, 77));
  EXPECT_THAT(pixels_of(jpeg_bytes(8, 8, blocks(1, 1, 8, {255, 100, 0, 51})), {1, 1, 3}),
              ElementsAre(51, 20, 0));
}

std::string png_chunk(const std::string& type, const std::string& data) {
  std::string chunk = "size" + type + data + "hash";
  auto* bytes = reinterpret_cast<png_bytep>(chunk.data());
  png_save_uint_32(bytes, data.size());
  png_save_uint_32(bytes + chunk.size() - 4, crc32(0, bytes + 4, chunk.size() - 8));
  return chunk;
}

TEST(Picture, StandsAPhotographUpright) {
  const Samples stored = blocks(2, 3, 8, {10, 20, 30, 40, 50, 60});
  const std::vector<Samples> shown{{10, 20, 30, 40, 50, 60}, {30, 20, 10, 60, 50, 40},
                                   {60, 50, 40, 30, 20, 10}, {40, 50, 60, 10, 20, 30},
                                   {10, 40, 20, 50, 30, 60}, {40, 10, 50, 20, 60, 30},
                                   {60, 30, 50, 20, 40, 10}, {30, 60, 20, 50, 10, 40}};
  for (char turn = 1; turn <= 8; ++turn) {
    const std::string exif = exif_with_orientation(turn, turn % 2 == 0);
    const auto png_with = [&](const std::string& data, const char* before) {
      std::string png = png_bytes(16, 24, stored);
      return png.insert(png.find(before) - 4, png_chunk("eXIf", data));
    };
    for (const std::string& file :
         {jpeg_bytes(16, 24, stored, exif), png_with(exif.substr(6), "IDAT"),
          png_with(exif.substr(6), "IEND"), png_with(exif, "IDAT")}) {
      const PictureHeader header = read_picture_header(std::as_bytes(std::span(file)));
      const int down = turn < 5 ? 2 : 3;
      ASSERT_EQ(header.height, 8 * down);
      const Samples expected = blocks(down, 5 - down, 8, shown[turn - 1]);
      EXPECT_EQ(pixels_of(file, {header.height, header.width, 1}),
                Pixels(expected.begin(), expected.end()))
          << int{turn};
      EXPECT_THAT(pixels_of(file, {6, 5, 1}, 0.75),
                  Pointwise(FloatNear(1), pixels_of(png_bytes(8 * down, 40 - 8 * down, expected),
                                                    {6, 5, 1}, 0.75)))
          << int{turn};
    }
  }
}

TEST(Picture, RefusesWhatHasLostPixels) {
  Samples noise(std::size_t{32} * 32);
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = i * i * i % 251;
  const auto reading = [](const std::string& file) {
    return [file] { pixels_of(file, {4, 4, 1}); };
  };
  std::string png = png_bytes(32, 32, noise);
  const std::string jpeg = jpeg_bytes(32, 32, noise);
  EXPECT_THAT(reading(png.substr(0, png.size() / 2)), fails_with("it is damaged (cut short)"));
  EXPECT_THAT(reading(jpeg.substr(0, jpeg.size() / 2)), fails_with("Premature end"));
  png[png.size() / 2] ^= 1;
  EXPECT_THAT(reading(png), fails_with("it is damaged"));
  EXPECT_THAT(reading("<html>"), fails_with("neither a PNG nor a JPEG"));

  std::string huge = jpeg;
  huge.replace(huge.find("\xff\xc0") + 5, 4, "\xf0\xf0\xf0\xf0");
  EXPECT_THAT(reading(huge), fails_with("61680 x 61680 pixels, but the limit is 250 million"));
}

}  // namespace
}  // namespace dubito
