#include "core/io/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "support/errors.h"
#include "support/resource_limit.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

void save(const fs::path& path, std::string_view text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

auto entries_in(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator());
}

TEST(AtomicFile, ReplacesAFileOnlyOnCommit) {
  const ScratchFolder folder;
  AtomicFile file(folder.write("a", "old"));
  file.write("new ");
  file.write(std::as_bytes(std::span(std::string_view("bytes"))));
  EXPECT_EQ(folder.read("a"), "old");
  file.commit();
  EXPECT_EQ(folder.read("a"), "new bytes");
  EXPECT_EQ(entries_in(folder), 1);
  EXPECT_THAT([&] { file.write("more"); }, fails_with("committed already"));
}

TEST(AtomicFile, LeavesNothingIfAbandoned) {
  const ScratchFolder folder;
  AtomicFile(folder / "a").write("half");
  EXPECT_EQ(entries_in(folder), 0);
}

TEST(AtomicFile, KeepsTheEarlierFileIfAWriteFails) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "old");
  // The first fails when the buffer is flushed, the second at once.
  for (const std::size_t size : {100, 100'000}) {
    const auto overflow = [&] {
      const ResourceLimit limit(RLIMIT_FSIZE, 10);
      save(path, std::string(size, 'x'));
    };
    EXPECT_THAT(overflow, fails_with("cannot write " + path.string() + ": File too large"));
    EXPECT_EQ(folder.read("a"), "old");
    EXPECT_EQ(entries_in(folder), 1);
  }
}

TEST(AtomicFile, KeepsTwoWritersApart) {
  const ScratchFolder folder;
  AtomicFile first(folder / "a");
  first.write("first");
  save(folder / "b", "second");
  first.commit();
  EXPECT_EQ(folder.read("a"), "first");
  EXPECT_EQ(folder.read("b"), "second");
}

TEST(AtomicFile, KeepsTwoWritersOfOneFileApart) {
  const ScratchFolder folder;
  AtomicFile first(folder / "a");
  first.write("first");
  save(folder / "a", "second");
  EXPECT_EQ(folder.read("a"), "second");
  first.commit();
  EXPECT_EQ(folder.read("a"), "first");
  EXPECT_EQ(entries_in(folder), 1);
}

TEST(AtomicFile, ClearsAwayWhatAKilledWriterLeft) {
  const ScratchFolder folder;
  fs::path temporary;
  {
    const AtomicFile killed(folder / "a");
    temporary = fs::directory_iterator(folder.path())->path();
  }
  folder.write(temporary.filename().string(), "half of an earlier file");
  save(folder / "b", "other");
  EXPECT_TRUE(fs::exists(temporary));
  save(folder / "a", "new");
  EXPECT_EQ(folder.read("a"), "new");
  EXPECT_EQ(entries_in(folder), 2);
}

TEST(AtomicFile, KeepsPermissions) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a", "old");
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(path, mode);
  save(path, "new");
  EXPECT_EQ(fs::status(path).permissions(), mode);
}

TEST(AtomicFile, FollowsLinksEvenIfTheyDangle) {
  const ScratchFolder folder;
  fs::create_symlink("b", folder / "a");
  fs::create_symlink(folder / "c", folder / "b");
  for (const char* text : {"created", "replaced"}) {
    save(folder / "a", text);
    EXPECT_EQ(folder.read("c"), text);
    EXPECT_TRUE(fs::is_symlink(folder / "a") && fs::is_symlink(folder / "b"));
  }
}

TEST(AtomicFile, WritesThroughAPipe) {
  const ScratchFolder folder;
  const fs::path path = folder / "pipe";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  require_writable(path);  // This would block if it opened the pipe.
  const int reader = ::open(path.c_str(), O_RDONLY | O_NONBLOCK);
  save(path, "text");
  std::string received(4, ' ');
  EXPECT_EQ(::read(reader, received.data(), received.size()), 4);
  ::close(reader);
  EXPECT_EQ(received, "text");
  EXPECT_TRUE(fs::is_fifo(path));
}

TEST(AtomicFile, AppendsToARedirectedDescriptor) {
  const ScratchFolder folder;
  const int log = ::open(folder.write("log", "earlier ").c_str(), O_WRONLY | O_APPEND);
  save("/dev/fd/" + std::to_string(log), "later");
  ::close(log);
  EXPECT_EQ(folder.read("log"), "earlier later");
}

TEST(RequireWritable, ChangesNothing) {
  const ScratchFolder folder;
  require_writable(folder / "new");
  require_writable(folder.write("a", "old"));
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_EQ(entries_in(folder), 1);
}

TEST(RequireWritable, NamesTheCause) {
  const ScratchFolder folder;
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THAT([&] { require_writable(folder / "no/a"); }, fails_with("/no does not exist"));
  EXPECT_THAT([&] { require_writable(folder.path()); }, fails_with("is a folder"));
  EXPECT_THAT([&] { require_writable(folder / "loop"); }, fails_with("symbolic links"));
  EXPECT_THAT([&] { require_writable(folder / std::string(300, 'a')); }, fails_with("too long"));
  EXPECT_THAT([] { require_writable(""); }, fails_with("empty name"));
}

TEST(MappedFile, OutlivesTheReplacementOfItsFile) {
  const ScratchFolder folder;
  const MappedFile file(folder.write("a", "old"));
  save(folder / "a", "longer");
  EXPECT_THAT(file.bytes(), testing::ElementsAre(std::byte{'o'}, std::byte{'l'}, std::byte{'d'}));
}

TEST(ForEachStretch, HandsOverEveryByteAndErasesNone) {
  const ScratchFolder folder;
  std::string text(6'000'001, 'x');
  text[5'000'000] = 'y';
  const MappedFile file(folder.write("a", text));
  const auto joined = [](std::span<const std::byte> bytes) {
    std::string all;
    for_each_stretch(bytes, [&](std::span<const std::byte> part) {
      all.append(reinterpret_cast<const char*>(part.data()), part.size());
    });
    return all;
  };
  for (int pass = 0; pass < 2; ++pass) {
    EXPECT_TRUE(joined(std::as_bytes(std::span(text))) == folder.read("a"));
    EXPECT_TRUE(joined(file.bytes().subspan(3)) == text.substr(3));
  }
}

TEST(MappedFile, NamesTheCause) {
  const ScratchFolder folder;
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT([&] { const MappedFile file(folder / "a"); }, fails_with("/a does not exist"));
  EXPECT_THAT([&] { const MappedFile file(folder.path()); }, fails_with("is a folder"));
  EXPECT_THAT([&] { const MappedFile file(folder.write("b", "")); }, fails_with("/b is empty"));
  EXPECT_THAT([&] { const MappedFile file(folder / "pipe"); }, fails_with("is a pipe"));
}

}  // namespace
}  // namespace dubito
