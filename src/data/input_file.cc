#include "data/input_file.h"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "core/fail.h"
#include "core/text.h"

namespace dubito {
namespace {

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
  return count;
}

void InputFile::Close::operator()(gzFile_s* file) const { gzclose(file); }

}  // namespace dubito
