#include "core/io/sized_file.h"

#include <fcntl.h>
#include <unistd.h>

namespace dubito {
namespace {

/// Calls pread or pwrite until all the bytes have passed. If it fails, errno says why.
template <class Byte, class Call>
bool pass_all(const Call& call, const Descriptor& file, Index offset, std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const Index count = call(file.number(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = EIO;
    if (count <= 0) return false;
    offset += count;
    bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace

SizedFile::SizedFile(std::filesystem::path path, Index size)
    : path_(std::move(path)), file_(path_, O_RDWR | O_CREAT | O_NOFOLLOW) {
  if (!file_ || ::ftruncate(file_.number(), size) != 0) fail_to("write", path_);
#ifdef __linux__
  if (::fallocate(file_.number(), 0, 0, size) != 0 && (errno == ENOSPC || errno == EDQUOT)) {
    fail_to("write", path_);
  }
#endif
}

void SizedFile::write(Index offset, std::span<const std::byte> bytes) const {
  if (!pass_all(::pwrite, file_, offset, bytes)) fail_to("write", path_);
}

void SizedFile::read(Index offset, std::span<std::byte> bytes) const {
  if (!pass_all(::pread, file_, offset, bytes)) fail_to("read", path_);
}

void SizedFile::sync() const {
  if (::fsync(file_.number()) != 0) fail_to("write", path_);
}

}  // namespace dubito
