#include "readers/images/images.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class ImageFolder : public ::testing::Test {
 protected:
  auto reading(Part part = Part::train) {
    return [this, part] { return read_images(folder_.path(), part); };
  }

  ScratchFolder folder_;
};

TEST_F(ImageFolder, ReadsIdxPlainOrGzipped) {
  folder_.write("train-images-idx3-ubyte", idx_bytes({2, 1, 3}, "\1\2\3\4\5\xFF"));
  folder_.write("train-labels-idx1-ubyte.gz", gzipped(idx_bytes({2}, "\7\3")));
  const Images images = reading()();
  EXPECT_THAT(images.shape, ElementsAre(1, 3, 1));
  EXPECT_THAT(images.pixels, ElementsAre(1, 2, 3, 4, 5, 255));
  EXPECT_THAT(images.labels, ElementsAre(7, 3));
  EXPECT_EQ(images.label_name(7), "7");
}

TEST_F(ImageFolder, FindsEachPartUnderItsUsualNames) {
  write_idx_part(folder_, "emnist-digits-train", 300);
  folder_.write("emnist-digits-train-images-idx3-ubyte.gz", "the plain file comes first");
  EXPECT_EQ(reading(Part::train)().rows(), 300);
  EXPECT_THAT(reading(Part::test), fails_with("holds only a train part. Pass --part train"));

  folder_.write("t10k-images.idx4-ubyte", idx_bytes({1, 1, 1, 3}, "rgb"));
  EXPECT_THAT(reading(Part::test)().shape, ElementsAre(1, 1, 3));
  EXPECT_THAT(reading(Part::test)().labels, IsEmpty());

  write_idx_part(folder_, "emnist-letters-train", 3);
  EXPECT_THAT(reading(), fails_with("could both be meant"));
}

TEST_F(ImageFolder, EachBadIdxFileGetsItsOwnError) {
  folder_.write("train-labels-idx1-ubyte", idx_bytes({2}, "\1\2"));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "cut short within its IDX header"},
      {"<html>", "is not an IDX file"},
      {idx_bytes({2, 1, 1}, "abcdefgh", 0x0D), "IDX type 0x0d"},
      {idx_bytes({2, 2, 2}, "abc"), "is cut short"},
      {idx_bytes({4'000'000'000, 4'000'000'000, 9}, "abc"), "is cut short"},
      {idx_bytes({2, 1, 1}, "abc"), "more bytes than"},
      {idx_bytes({2, 0, 1}, ""), "is empty"},
      {idx_bytes({2, 2}, "abcd"), "images are [rows, height, width]"},
      {idx_bytes({3, 1, 1}, "abc"), "one label for each of its 3 images"},
  };
  for (const auto& [bytes, message] : cases) {
    folder_.write("train-images-idx3-ubyte", bytes);
    EXPECT_THAT(reading(), fails_with(message));
  }
}

TEST_F(ImageFolder, InterleavesCifarPlanes) {
  std::string record(3073, '\0');
  record[0] = 1;
  record[1 + 1024 + 2 * 32 + 5] = 9;  // Green, row 2, column 5.
  folder_.write("test_batch.bin", record);
  folder_.write("batches.meta.txt", "cat\r\nsea lion\r\n\r\n");
  const Images images = reading(Part::test)();
  EXPECT_THAT(images.shape, ElementsAre(32, 32, 3));
  EXPECT_EQ(images.pixels[(2 * 32 + 5) * 3 + 1], 9);
  EXPECT_EQ(images.label_name(images.labels[0]), "sea lion");
}

TEST_F(ImageFolder, JoinsCifarBatchesInOrderWithoutRegrowing) {
  folder_.write("data_batch_2.bin.gz", gzipped(cifar_batch(3)));
  folder_.write("data_batch_1.bin", cifar_batch(2));
  const Images images = reading()();
  EXPECT_THAT(images.labels, ElementsAre(0, 1, 0, 1, 2));
  EXPECT_EQ(images.pixels.capacity(), 5 * 3073);
}

TEST_F(ImageFolder, EachBadCifarFolderGetsItsOwnError) {
  EXPECT_THAT(reading(), fails_with("holds neither IDX files"));
  folder_.write("data_batch_1", "a pickle");
  EXPECT_THAT(reading(), fails_with("Python version"));
  folder_.write("data_batch_1.bin", "");
  EXPECT_THAT(reading(), fails_with("record 1 has 0 bytes"));
  folder_.write("data_batch_1.bin", cifar_batch(2).substr(0, 4000));
  EXPECT_THAT(reading(), fails_with("record 2 has 927 bytes"));
  folder_.write("data_batch_1.bin", cifar_batch(3));
  folder_.write("batches.meta.txt", "cat\ndog\n");
  EXPECT_THAT(reading(), fails_with("record 3 has the label 2, but the classes are 0 to 1"));
  folder_.write("batches.meta.txt", "cat\ndog\ncat\n");
  EXPECT_THAT(reading(), fails_with("line 3: each line must hold one name"));
}

}  // namespace
}  // namespace dubito
