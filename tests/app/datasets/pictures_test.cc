// The commands on folders of PNG and JPEG files.

#include <gmock/gmock.h>

#include "support/commands.h"
#include "support/errors.h"
#include "support/picture_bytes.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Pictures : public Commands {
 protected:
  void put(const std::string& name, const std::string& bytes) {
    std::filesystem::create_directories((folder_ / name).parent_path());
    folder_.write(name, bytes);
  }

  /// Bright at the top, in the middle or at the bottom, by turns, in five formats.
  void put_bands(const std::string& root, int count, bool mixed = true) {
    for (int row = 0; row < count; ++row) {
      const int format = mixed ? row % 5 : 0;
      const int height = format == 4 ? 30 : 12;
      const std::string grey = banded_image(row, height * 12);
      std::vector<std::uint8_t> samples;
      for (const char value : grey)
        samples.insert(samples.end(), std::array{1, 3, 2, 1, 1}[format], value);
      const PngStyle style{format == 1 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY,
                           format == 2 ? 16 : 8};
      put(fmt::format("{}/{}/{:02}.{}", root, std::array{"high", "level", "low"}[row % 3], row,
                      format == 3 ? "JPG" : "png"),
          format == 3 ? jpeg_bytes(height, 12, samples) : png_bytes(height, 12, samples, style));
    }
  }

  FitCommand picture_fit(const std::string& root, Index steps = 2) {
    return {.data = {folder_ / root},
            .output = model_,
            .network = "mlp:8",
            .method = "map",
            .options = {.steps = steps, .threads = 2}};
  }
};

TEST_F(Pictures, FitAndPredictInEveryFormatAmongStrayFiles) {
  put_bands("all", 30);
  put("all/high/Thumbs.db", "x");
  put("all/high/._00.png", "x");
  put("all/.ipynb_checkpoints/00.png", "x");
  put("all/low/moving.gif", "GIF89a");
  put("all/low/page.jpg", "<html>");
  put("all/low/cut.png", folder_.read("all/high/00.png").substr(0, 100));
  put("all/=loose.png", folder_.read("all/high/00.png"));
  EXPECT_THAT(output_of(picture_fit("all", 150)),
              AllOf(HasSubstr("Read 30 images of 12 x 12 x 1"), HasSubstr("Resized 6 pictures"),
                    HasSubstr("Ignored 1 other file"), HasSubstr(R"("high", "level", "low")")));
  EXPECT_THAT(warnings_, AllOf(HasSubstr("low/page.jpg: it is neither"),
                               HasSubstr("low/cut.png: it is damaged"),
                               HasSubstr("other than PNG and JPEG: \"low/moving.gif\""),
                               HasSubstr("no class's subfolder: \"=loose.png\"")));

  const Table all = predict(query_at(folder_ / "all"));
  ASSERT_EQ(all.rows(), 31);
  EXPECT_EQ(all.find("file")->spelling(0), "'=loose.png");
  for (Index row = 1; row < all.rows(); ++row) {
    EXPECT_TRUE(
        all.find("file")->spelling(row).starts_with(all.find("prediction")->spelling(row) + '/'));
  }
  EXPECT_EQ(evaluate(query_at(folder_ / "all"))["accuracy"], 1);
  EXPECT_THAT(warnings_, HasSubstr("fitted on"));

  const Table one = predict(query_at(folder_ / "all/high/00.png"));
  EXPECT_EQ(one.find("file")->spelling(0), "00.png");
  EXPECT_NEAR(number_at(one, "p_high", 0), number_at(all, "p_high", 1), 1e-6);
}

TEST_F(Pictures, ComeInPartsIfTheFolderHasThem) {
  put_bands("set/train", 9, /*mixed=*/false);
  EXPECT_THAT(output_of(picture_fit("set")), HasSubstr("Read 9 images of 12 x 12 x 1"));
  EXPECT_THAT([&] { evaluate(query_at(folder_ / "set")); }, fails_with("only a train part"));
  put_bands("set/val", 6, /*mixed=*/false);
  EXPECT_EQ(evaluate(query_at(folder_ / "set"))["rows"], 6);
  EXPECT_THAT(
      [&] {
        output_of(CalibrateCommand{query_at(folder_ / "set"), model_});
      },
      fails_with("choose one with --part"));
  put("set/val/other/0.png", folder_.read("set/val/high/00.png"));
  EXPECT_THAT([&] { evaluate(query_at(folder_ / "set")); }, fails_with("has the class \"other\""));
}

TEST_F(Pictures, MayShowATrain) {
  put_bands("things", 6, /*mixed=*/false);
  std::filesystem::rename(folder_ / "things/low", folder_ / "things/train");
  EXPECT_THAT(output_of(picture_fit("things")), HasSubstr(R"("high", "level", "train")"));
  // With subfolders it looks like a part, and the other classes must not vanish in silence.
  put_bands("things/train", 6, /*mixed=*/false);
  output_of(picture_fit("things"));
  EXPECT_THAT(warnings_, AllOf(HasSubstr("left out 2 folders"), HasSubstr(R"("high", "level".)")));
}

TEST_F(Pictures, ShrinkInProportionAndLoseIdleColour) {
  for (const char* name : {"big/a/0.png", "big/b/0.png"}) {
    put(name,
        png_bytes(100, 200, std::vector<std::uint8_t>(60'000, name[4]), {PNG_COLOR_TYPE_RGB}));
  }
  FitCommand fit = picture_fit("big");
  EXPECT_THAT(output_of(fit), HasSubstr("images of 32 x 64 x 1"));
  fit.image_size = {5, 7};
  EXPECT_THAT(output_of(fit), HasSubstr("images of 5 x 7 x 1"));
}

TEST_F(Pictures, EachBadFolderGetsItsOwnError) {
  const auto fitting = [&] { output_of(picture_fit("bad")); };
  put("bad/notes.txt", "x");
  EXPECT_THAT(fitting, fails_with("holds no PNG or JPEG files"));
  put("bad/0.png", png_bytes(1, 1, {0}));
  EXPECT_THAT(fitting, fails_with("needs a subfolder of them for each class"));
  put("bad/cat/0.png", png_bytes(1, 1, {0}));
  EXPECT_THAT(fitting, fails_with("every image has the label \"cat\""));
  std::filesystem::create_directory_symlink("..", folder_ / "bad/cat/up");
  EXPECT_THAT(fitting, fails_with("Does a link lead back"));
}

}  // namespace
}  // namespace dubito
