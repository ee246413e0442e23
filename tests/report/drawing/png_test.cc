#include "report/drawing/png.h"

#include <gmock/gmock.h>
#include <zlib.h>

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

  const std::string packed = file.substr(file.find("IDAT") + 4);
  std::vector<std::uint8_t> lines(8);
  uLongf size = lines.size();
  ASSERT_EQ(
      uncompress(lines.data(), &size, reinterpret_cast<const Bytef*>(packed.data()), packed.size()),
      Z_OK);
  EXPECT_THAT(lines, ::testing::ElementsAre(0, 1, 2, 3, 0, 4, 5, 255));
}

}  // namespace
}  // namespace dubito
