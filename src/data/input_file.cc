#include "data/input_file.h"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

#include "core/fail.h"
#include "core/text.h"

namespace dubito {
namespace {

// Real data seldom packs 200 to 1, while a file that is meant to fill the memory reaches 1,000.
constexpr std::size_t always_unpacked = std::size_t{256} << 20U;
constexpr std::size_t most_ratio = 200;

[[noreturn]] void fail_to_read(const std::string& name, int error) {
  fail("cannot read {}: {}.", name, std::generic_category().message(error));
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : printable(path.string())),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb")) {
  if (!file_) fail_to_read(name_, errno);
  gzbuffer(file_.get(), 1U << 16U);
}

std::size_t InputFile::read(std::span<std::byte> bytes) {
  const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
  const int system_error = errno;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail_to_read(name_, system_error);
  if (status == Z_BUF_ERROR) fail("{}: its gzip data is cut short. Copy it again.", name_);
  if (status != Z_OK) fail("{}: its gzip data is damaged. Copy it again.", name_);
  unpacked_ += count;
  if (unpacked_ > always_unpacked && gzdirect(file_.get()) == 0) {
    const std::int64_t packed = gzoffset(file_.get());  // A pipe has none.
    if (packed > 0 && unpacked_ / packed > most_ratio) {
      fail(
          "{} unpacks to over {} MiB and {} times its size, the most that dubito reads. If that is "
          "as it should be, unpack it first.",
          name_, always_unpacked >> 20U, most_ratio);
    }
  }
  return count;
}

void InputFile::Close::operator()(gzFile_s* file) const { gzclose(file); }

}  // namespace dubito
