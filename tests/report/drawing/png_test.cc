#include "report/drawing/png.h"

#include <gmock/gmock.h>
#include <png.h>

namespace dubito {
namespace {

using namespace std::string_literals;

TEST(Base64, MatchesTheVectorsOfRfc4648) {
  EXPECT_EQ(base64(""), "");
  EXPECT_EQ(base64("foob"), "Zm9vYg==");
  EXPECT_EQ(base64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(base64("foobar"), "Zm9vYmFy");
  EXPECT_EQ(base64("\xFB\xFF\xFE"), "+//+");
}

TEST(Png, HoldsEachLineOfAColourImage) {
  const std::vector<std::uint8_t> pixels{1, 2, 3, 4, 5, 255};
  const std::string file = png_file({2, 1, 3}, pixels);
  EXPECT_EQ(file.substr(12, 17), "IHDR\0\0\0\1\0\0\0\2\x08\2\0\0\0"s);
  EXPECT_TRUE(file.ends_with("\0\0\0\0IEND\xAE\x42\x60\x82"s));

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  std::vector<std::uint8_t> found(pixels.size());
  ASSERT_NE(png_image_begin_read_from_memory(&image, file.data(), file.size()), 0);
  ASSERT_NE(png_image_finish_read(&image, nullptr, found.data(), 0, nullptr), 0);
  EXPECT_EQ(found, pixels);
}

}  // namespace
}  // namespace dubito
