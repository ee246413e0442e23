#include "core/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <system_error>
#include <utility>

#include "core/fail.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to(std::string_view verb, const fs::path& path, int error = errno) {
  fail("cannot {} {}: {}.", verb, path.string(), std::generic_category().message(error));
}

/// A file or folder opened for reading, or -1 with errno set. A pipe does not block it.
class Descriptor {
 public:
  explicit Descriptor(const fs::path& path)
      : number_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : fs::path(".");
}

/// Whether `path` names a descriptor of a process, as /dev/stdout does. Even if a regular file is
/// behind it, a shell opened that file and may be appending to it.
bool names_descriptor(const fs::path& path) {
  std::error_code ignored;
  const fs::path folder = fs::canonical(folder_of(path), ignored);
  return folder == "/dev/fd" ||
         (folder.string().starts_with("/proc/") && folder.filename() == "fd");
}

/// The regular file, present or not, that writing `path` replaces; nothing for a stream.
std::optional<fs::path> replaced_file(const fs::path& path) {
  if (path.empty()) fail("cannot write a file with an empty name.");
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) fail_to("write", path, error.value());
  if (fs::is_directory(status)) {
    fail("cannot write {}: it is a folder. Name a file in it.", path.string());
  }
  if (fs::exists(status)) {
    if (::access(path.c_str(), W_OK) != 0) fail_to("write", path);
    if (!fs::is_regular_file(status)) return std::nullopt;
  }
  // Links are followed one at a time, since the last may dangle. fs::status has ruled out a loop.
  fs::path target = path;
  while (fs::is_symlink(target, error)) {
    if (names_descriptor(target)) return std::nullopt;
    target = folder_of(target) / fs::read_symlink(target, error);
    if (error) fail_to("write", path, error.value());
  }
  if (!fs::is_directory(folder_of(target), error)) {
    fail("cannot write {}: the folder {} does not exist. Create it first.", path.string(),
         folder_of(target).string());
  }
  return target;
}

}  // namespace

void AtomicFile::Close::operator()(std::FILE* stream) const { std::fclose(stream); }

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  if (const std::optional<fs::path> target = replaced_file(path_)) {
    target_ = *target;
    for (int attempt = 0; !stream_; ++attempt) {
      temporary_ = folder_of(target_) / fmt::format(".dubito-{}-{}.tmp", ::getpid(), attempt);
      stream_.reset(std::fopen(temporary_.c_str(), "wbxe"));
      if (!stream_ && errno != EEXIST) fail_to("write", path_);
    }
    // Some file systems have no permissions to set, which is no reason to lose the contents.
    struct stat earlier {};
    if (::stat(target_.c_str(), &earlier) == 0)
      ::fchmod(::fileno(stream()), earlier.st_mode & 0777);
  } else {
    stream_.reset(std::fopen(path_.c_str(), "abe"));
    if (!stream_) fail_to("write", path_);
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

std::FILE* AtomicFile::stream() const {
  if (!stream_) fail("cannot write {}: it has been committed already.", path_.string());
  return stream_.get();
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream()) != bytes.size()) fail_to("write", path_);
}

void AtomicFile::write(std::string_view text) { write(std::as_bytes(std::span(text))); }

void AtomicFile::commit() {
  const bool replaces = !temporary_.empty();
  if (std::ferror(stream()) != 0) fail("cannot write {}: an earlier write failed.", path_.string());
  if (std::fflush(stream()) != 0) fail_to("write", path_);
  if (replaces && ::fsync(::fileno(stream())) != 0) fail_to("write", path_);
  if (std::fclose(stream_.release()) != 0) fail_to("write", path_);
  if (!replaces) return;

  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("write", path_);
  temporary_.clear();
  // The file is in place whether or not this file system can sync a folder.
  const Descriptor folder(folder_of(target_));
  if (folder.number() >= 0) ::fsync(folder.number());
}

void require_writable(const fs::path& path) {
  // A pipe is not opened on trial: its reader would take the close for the end of the output.
  if (replaced_file(path)) const AtomicFile trial(path);
}

MappedFile::MappedFile(const fs::path& path) {
  const Descriptor file(path);
  if (file.number() < 0 && errno == ENOENT) fail("{} does not exist.", path.string());
  struct stat status {};
  if (file.number() < 0 || ::fstat(file.number(), &status) != 0) fail_to("read", path);
  if (S_ISDIR(status.st_mode)) fail("{} is a folder, not a file.", path.string());
  if (!S_ISREG(status.st_mode)) {
    fail("{} is a pipe or a device. Save it as a file first.", path.string());
  }
  if (status.st_size == 0) fail("{} is empty.", path.string());

  size_ = status.st_size;
  start_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start_ == MAP_FAILED) fail_to("read", path);
}

MappedFile::~MappedFile() { ::munmap(start_, size_); }

}  // namespace dubito
