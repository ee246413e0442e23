#include "core/io/descriptor.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "core/fail.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

/// The name may have passed to another file before the lock was had. On a file system with no
/// locks, everyone has it.
bool lock(const Descriptor& file, const fs::path& path) {
  const bool held = ::flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return !held && file.is_at(path);
}

}  // namespace

void fail_to(std::string_view verb, const fs::path& path, int error) {
  fail("cannot {} {}: {}.", verb, path.string(), std::generic_category().message(error));
}

Descriptor::Descriptor(const fs::path& path, int flags)
    : number_(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {}

Descriptor::~Descriptor() {
  if (number_ < 0) return;
  const int error = errno;
  ::close(number_);
  errno = error;
}

bool Descriptor::is_at(const fs::path& path) const {
  struct stat mine {};
  struct stat named {};
  return ::fstat(number_, &mine) == 0 && ::lstat(path.c_str(), &named) == 0 &&
         mine.st_dev == named.st_dev && mine.st_ino == named.st_ino;
}

Descriptor claim(const fs::path& path) {
  remove_if_abandoned(path);
  Descriptor file(path, O_WRONLY | O_CREAT | O_EXCL);
  if (!file || lock(file, path)) return file;
  errno = EEXIST;
  return {};
}

bool remove_if_abandoned(const fs::path& path) {
  const Descriptor file(path, O_WRONLY | O_NOFOLLOW);  // NFS locks only what is open for writing.
  if (file && lock(file, path)) ::unlink(path.c_str());
  return static_cast<bool>(file);
}

}  // namespace dubito
