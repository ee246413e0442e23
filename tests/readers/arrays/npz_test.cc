#include "readers/arrays/npz.h"

#include <gmock/gmock.h>

#include <limits>

#include "readers/arrays/npy.h"
#include "readers/arrays/npy_file.h"
#include "support/errors.h"
#include "support/npz_bytes.h"
#include "support/tables.h"

namespace dubito {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Numbers = std::vector<double>;
using Members = std::map<std::string, std::string>;

constexpr double infinity = std::numeric_limits<double>::infinity();

NpyArray parse(const std::string& bytes) {
  const auto owner = std::make_shared<const std::string>(bytes);
  return parse_npy(std::as_bytes(std::span(*owner)), owner, "a.npy");
}

Numbers numbers_in(const Tensor& tensor) {
  Numbers numbers(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) numbers[i] = tensor[i];
  return numbers;
}

TEST(Npy, ReadsEachTypeInEitherByteOrder) {
  struct Case {
    std::string type;
    std::string item;  // Most significant byte first.
    double value;
    ElementType held_as;
  };
  using enum ElementType;
  for (const auto& [type, item, value, held_as] :
       std::vector<Case>{{"b1", "\1", 1, uint8},
                         {"u1", "\xFE", 254, uint8},
                         {"i1", "\xFE", -2, float32},
                         {"u2", "\xFF\xFE", 65534, float32},
                         {"i2", "\xFF\xFE", -2, float32},
                         {"u4", "\xFF\xFF\xFF\xFE", 4294967294, float64},
                         {"i4", "\x01\0\0\x01"s, 16777217, float64},
                         {"u8", "\x80\0\0\0\0\0\0\0"s, 0x1p63, float64},
                         {"i8", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFD", -3, float64},
                         {"f2", "\xC1\0"s, -2.5, float32},
                         {"f2", "\0\1"s, 0x1p-24, float32},
                         {"f2", "\x7C\0"s, infinity, float32},
                         {"f4", "\x3F\xC0\0\0"s, 1.5, float32},
                         {"f8", "\xBF\xF8\0\0\0\0\0\0"s, -1.5, float64}}) {
    for (const std::string& file : {npy_bytes('>' + type, {1}, item),
                                    npy_bytes('<' + type, {1}, {item.rbegin(), item.rend()})}) {
      const NpyArray array = parse(file);
      EXPECT_EQ(array.numbers[0], value) << type;
      EXPECT_EQ(array.numbers.type(), held_as) << type;
      EXPECT_EQ(array.kind, type[0] == 'f' ? NpyArray::Kind::reals : NpyArray::Kind::integers);
    }
  }
}

TEST(Npy, ReadsText) {
  const std::vector<char32_t> letters{U'a', U'é', U'猫', U'🐈', U'b', 0};
  EXPECT_THAT(parse(npy_bytes("<U2", {3}, raw_bytes(letters))).text,
              ElementsAre("aé", "猫🐈", "b"));
  EXPECT_THAT(parse(npy_bytes("|S3", {2}, "catox\0"s)).text, ElementsAre("cat", "ox"));
}

TEST(Npy, PutsFortranOrderIntoCOrder) {
  const NpyArray array = parse(npy_bytes("|u1", {2, 3, 2}, "\0\6\2\10\4\12\1\7\3\11\5\13"s, true));
  EXPECT_EQ(array.numbers.shape(), (Shape{2, 3, 2}));
  EXPECT_THAT(numbers_in(array.numbers), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST(Npy, ReadsAnEmptyArrayAtOnceHoweverLongItsAxes) {
  constexpr Index huge = Index{1} << 40;
  const ScratchFolder folder;
  NpyReader reader(folder.write("a.npy", npy_bytes("<f8", {huge, 1, 0}, "")));
  EXPECT_EQ(reader.read(1, 0, 1).shape(), (Shape{huge, 1, 0}));
}

TEST(Npy, ReadsEachVersionAndOtherWritersHeaders) {
  for (const int version : {1, 2, 3}) {
    const std::string header = R"({"shape":(1L,2L),"fortran_order":False,"descr":"|u1"})";
    EXPECT_EQ(parse(npy_with_header(header, "ab", version)).shape, (Shape{1, 2}));
  }
  EXPECT_EQ(parse(npy_doubles({}, {4})).numbers[0], 4);
  EXPECT_EQ(parse(npy_doubles({0, 3}, {})).shape, (Shape{0, 3}));
}

TEST(Npy, SaysWhatItCannotRead) {
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\n1,2\n", "not in NumPy's .npy format"},
           {npy_with_header("{}", "", 4), "version 4"},
           {npy_with_header("{}", ""), "damaged header"},
           {npy_doubles({1}, {1}).substr(0, 40), "damaged header"},
           {npy_doubles({-1}, {1}), "damaged header"},
           {npy_doubles({2, 2}, {1, 2, 3}), "has the shape [2, 2], but holds 3 values"},
           {npy_doubles({1'000'000'000, 1'000'000'000}, {}), "too large"},
           {npy_bytes("|O", {1}, "pickle"), "Python objects"},
           {npy_bytes("<c8", {1}, "12345678"), "dtype \"<c8\""},
           {npy_bytes("<M8[s]", {1}, "12345678"), "dtype \"<M8[s]\""},
           {npy_with_header("{'descr': [('a', '<f4')], 'shape': ()}", ""), "structured array"}}) {
    EXPECT_THAT([&bytes = file] { parse(bytes); }, fails_with(message));
  }
}

class Npz : public ::testing::Test {
 protected:
  Arrays read(const std::string& bytes, bool with_y = true) {
    return read_npz(folder_.write("d.npz", bytes), with_y);
  }

  /// The sample, with some of its arrays replaced.
  static Members with(Members changes) {
    changes.emplace("x", npy_doubles({2, 3, 1}, {1, 2, 3, 4, 5, 6}));
    changes.emplace("y", npy_doubles({2, 2}, {0.1, NAN, 3, 4}));
    changes.emplace("length", npy_bytes("|u1", {2}, "\3\1"));
    return changes;
  }

  ScratchFolder folder_;
};

TEST_F(Npz, ReadsEachStyleOfZip) {
  for (const ZipStyle style : {ZipStyle{}, {true, false}, {false, true}, {true, true}}) {
    const Arrays arrays = read(npz_bytes(with({{"unread", "anything"}}), style));
    EXPECT_THAT(numbers_in(arrays.x), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_EQ(arrays.lengths, (std::vector<Index>{3, 1}));
    EXPECT_THAT(cells_of(arrays.y), ElementsAre(Cells{"y0", "0.1", "3"}, Cells{"y1", "", "4"}));
  }
}

TEST_F(Npz, NeedsYOnlyIfAsked) {
  const std::string file = npz_bytes({{"x", npy_doubles({1, 1, 1}, {1})}, {"lengths", ""}});
  EXPECT_THAT(read(file, false).warnings, ElementsAre(HasSubstr("\"lengths\" is not read")));
  EXPECT_THAT([&] { read(file); }, fails_with(R"(no array "y"; it holds "lengths", "x")"));
}

TEST_F(Npz, RefusesArraysThatDoNotAgree) {
  for (const auto& [changes, message] : std::vector<std::pair<Members, std::string>>{
           {{{"x", npy_doubles({2}, {1, 2})}}, "x has shape [2], but must be"},
           {{{"x", npy_doubles({2, 0}, {})}}, "x has shape [2, 0], but must be"},
           {{{"x", npy_bytes("|S1", {2, 1}, "ab")}}, "x holds text"},
           {{{"x", npy_doubles({2, 1}, {1, 2})}}, "length is for an x of [rows, time, features]"},
           {{{"y", npy_doubles({1}, {1})}},
            "y has shape [1], but must be [2], [2, targets] or [2, height, width]"},
           {{{"y", npy_doubles({2}, {1, infinity})}}, "row 1, column \"y\": inf is infinite"},
           {{{"length", npy_doubles({1}, {1})}}, "length has shape [1], but must be [2]"},
           {{{"length", npy_doubles({2}, {1, 4})}}, "length[1] is 4, but must be a whole number"},
           {{{"length", npy_doubles({2}, {0, 1})}}, "length[0] is 0"},
           {{{"length", npy_doubles({2}, {1.5, 1})}}, "length[0] is 1.5"},
           {{{"y", npy_doubles({2}, {1, 2}) + npy_doubles({2}, {3, 4})}},
            "holds several arrays"}}) {
    const std::string file = npz_bytes(with(changes));
    EXPECT_THAT([&] { read(file); }, fails_with(message));
  }
}

TEST_F(Npz, RefusesOtherFilesAndOtherCompression) {
  EXPECT_THAT([&] { read("x,y\n1,2\n"); }, fails_with("is not a zip archive"));
  std::string file = npz_bytes({{"x", npy_doubles({1, 1}, {1})}});
  EXPECT_THAT([&] { read(file.substr(0, 100)); }, fails_with("cut short or damaged"));
  file[file.find("PK\1\2") + 10] = 12;
  EXPECT_THAT([&] { read(file); }, fails_with("compressed other than by deflate"));
}

TEST_F(Npz, NoDamagedByteChangesTheNumbers) {
  const std::string file = npz_bytes({{"x", npy_doubles({1, 2}, {1, 2})}}, {true, true});
  Index refused = 0;
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(~damaged[at]);
    try {
      EXPECT_THAT(numbers_in(read(damaged, false).x), ElementsAre(1, 2)) << at;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace dubito
