#include "storage/safetensors.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

/// Named so that alphabetical order would misalign the wider types.
TensorFile sample_file() {
  return {.tensors = {{"a", Tensor({3}, std::vector<std::uint8_t>{1, 2, 255})},
                      {"b", Tensor({1, 3}, std::vector<float>{0.5, -1, 2})},
                      {"c", Tensor({}, std::vector{0.1})},
                      {"empty", Tensor({0, 4}, std::vector<double>{})}},
          .metadata = {{"note", "naïve \"quotes\"\n"}}};
}

class Safetensors : public testing::Test {
 protected:
  [[nodiscard]] const ScratchFolder& folder() const { return folder_; }

  [[nodiscard]] std::string bytes_of(const TensorFile& file) const {
    write_safetensors(folder_ / "written", file);
    return folder_.read("written");
  }

  TensorFile parse(const std::string& bytes) const {
    std::filesystem::remove(folder_ / "given");
    return read_safetensors(folder_.write("given", bytes));
  }

  /// A file as another program might write it, with `size` bytes of data.
  TensorFile parse(std::string header, std::size_t size) const {
    header.resize((header.size() + 7) / 8 * 8, ' ');
    const std::uint64_t length = header.size();
    return parse(std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
                 std::string(size, '\0'));
  }

 private:
  ScratchFolder folder_;
};

std::string entry(const std::string& name, const std::string& type, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + type + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

TEST_F(Safetensors, ReadsWhatItWrote) {
  const TensorFile written = sample_file();
  const TensorFile read = parse(bytes_of(written));
  EXPECT_EQ(read.metadata.at("note"), written.metadata.at("note"));
  ASSERT_EQ(read.tensors.size(), written.tensors.size());
  for (const auto& [name, expected] : written.tensors) {
    const Tensor& actual = read.tensors.at(name);
    EXPECT_EQ(actual.type(), expected.type());
    EXPECT_EQ(actual.shape(), expected.shape());
    EXPECT_TRUE(std::ranges::equal(actual.bytes(), expected.bytes())) << name;
  }
}

TEST_F(Safetensors, PadsTheHeaderAndLeavesNoGaps) {
  const std::string bytes = bytes_of(sample_file());
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  EXPECT_EQ((8 + length) % 64, 0);
  EXPECT_EQ(bytes.size(), 8 + length + 8 + 12 + 3);
}

TEST_F(Safetensors, WritesTheSameBytesAgain) {
  const std::string bytes = bytes_of(sample_file());
  EXPECT_EQ(bytes_of(parse(bytes)), bytes);
}

// If this changes, every saved model stops opening.
TEST_F(Safetensors, KeepsItsChecksumForGood) {
  EXPECT_EQ(parse(bytes_of(sample_file())).metadata.at("checksum"), "xxh3:e0ec09710bbdb9fa");
}

TEST_F(Safetensors, ReadsAFileWithNoChecksum) {
  const TensorFile file = parse("{" + entry("w", "F32", "2", "0,8") + "}", 8);
  EXPECT_EQ(file.tensors.at("w").shape(), Shape{2});
  EXPECT_TRUE(file.metadata.empty());
}

TEST_F(Safetensors, RefusesAFileCutAnywhere) {
  const std::string bytes = bytes_of(sample_file());
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_THAT([&] { parse(bytes.substr(0, size)); }, fails_with("given: it is cut short"));
  }
}

TEST_F(Safetensors, NoticesDamageToAnyByte) {
  const std::string bytes = bytes_of(sample_file());
  for (std::size_t position = 0; position < bytes.size(); ++position) {
    for (const char bit : {'\x01', '\x20'}) {
      std::string damaged = bytes;
      damaged[position] ^= bit;
      try {
        EXPECT_FALSE(parse(damaged).metadata.contains("checksum")) << "byte " << position;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("given"));
      }
    }
  }
}

TEST_F(Safetensors, RefusesAnotherKindOfFile) {
  EXPECT_THAT([&] { parse("price,rooms\n1,2\n"); }, fails_with("not a .dubito or safetensors"));
}

TEST_F(Safetensors, NamesWhatIsWrongWithAHeader) {
  struct Case {
    std::string entries;
    std::size_t size;
    std::string message;
  };
  const std::string first = entry("a", "U8", "2", "0,2") + ",";
  const std::vector<Case> cases{
      {R"("a":)", 0, "not valid JSON"},
      {R"("a":)" + std::string(100'000, '['), 0, "nested too deeply"},
      {R"("a":3)", 0, "no valid dtype"},
      {R"("__metadata__":{"n":1})", 0, "not a map from text to text"},
      {entry("a", "F16", "1", "0,2"), 2, "holds F16"},
      {entry("a", "U8", "-1", "0,1"), 1, "no valid shape"},
      {entry("a", "U8", "1.5", "0,1"), 1, "no valid shape"},
      {entry("a", "U8", "4294967296,4294967296", "0,0"), 0, "too large"},
      {entry("a", "U8", "1", "18446744073709551615,0"), 1, "no valid data_offsets"},
      {entry("a", "U8", "1", "0"), 1, "do not fit"},
      {entry("a", "F32", "2", "0,4"), 4, "do not fit its shape [2]"},
      {entry("a", "U8", "1", "9223372036854775806,9223372036854775807"), 1, "cut short"},
      {entry("a", "U8", "1", "0,1"), 3, "2 bytes follow"},
      {first + entry("a", "U8", "2", "0,2"), 2, "names \"a\" twice"},
      {first + entry("b", "F32", "1", "2,6"), 6, "not aligned"},
      {first + entry("b", "U8", "2", "1,3"), 3, "overlap"},
      {first + entry("b", "U8", "1", "3,4"), 4, "leave a gap"},
  };
  for (const Case& each : cases) {
    EXPECT_THAT([&] { parse("{" + each.entries + "}", each.size); }, fails_with(each.message));
  }
}

TEST_F(Safetensors, RefusesToWriteWhatCouldNotBeRead) {
  const TensorFile reserved{.tensors = {{"__metadata__", Tensor()}}, .metadata = {}};
  const TensorFile latin1{.tensors = {}, .metadata = {{"name", "caf\xe9"}}};
  EXPECT_THAT([&] { return bytes_of(reserved); }, fails_with("reserves the name"));
  EXPECT_THAT([&] { return bytes_of(latin1); }, fails_with("not valid UTF-8"));
  EXPECT_TRUE(std::filesystem::is_empty(folder().path()));
}

}  // namespace
}  // namespace dubito
