#include "core/io/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/fail.h"
#include "core/io/mappings.h"
#include "core/key.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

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

/// It depends on the target's name alone, so that a later writer finds it. Each of several writers
/// at once has its own number.
fs::path temporary_for(const fs::path& target, int number) {
  const Key name = Key().with(target.filename().string());
  return folder_of(target) / fmt::format(".dubito-{:016x}-{}.tmp", name.bits(), number);
}

}  // namespace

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

void remove_abandoned_writes(const fs::path& target) {
  for (int number = 0; remove_if_abandoned(temporary_for(target, number));) ++number;
}

void AtomicFile::Close::operator()(std::FILE* stream) const { std::fclose(stream); }

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  if (const std::optional<fs::path> target = replaced_file(path_)) {
    target_ = *target;
    constexpr int most_writers = 1'000;
    remove_abandoned_writes(target_);
    for (int number = 0; !claim_; ++number) {
      temporary_ = temporary_for(target_, number);
      claim_ = claim(temporary_);
      if (!claim_ && (errno != EEXIST || number == most_writers)) fail_to("write", path_);
    }
    // The stream is closed before the rename, to learn of errors, and the claim only after it.
    stream_.reset(::fdopen(::fcntl(claim_.number(), F_DUPFD_CLOEXEC, 0), "wb"));
    if (!stream_) fail_to("write", path_);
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
  if (!temporary_.empty() && claim_.is_at(temporary_)) ::unlink(temporary_.c_str());
}

std::FILE* AtomicFile::stream() const {
  if (!stream_) fail("cannot write {}: it has been committed already.", path_.string());
  return stream_.get();
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  for_each_stretch(bytes, [this](std::span<const std::byte> part) {
    if (std::fwrite(part.data(), 1, part.size(), stream()) != part.size()) fail_to("write", path_);
  });
}

void AtomicFile::write(std::string_view text) { write(std::as_bytes(std::span(text))); }

void AtomicFile::commit() {
  const bool replaces = !temporary_.empty();
  if (std::ferror(stream()) != 0) fail("cannot write {}: an earlier write failed.", path_.string());
  if (std::fflush(stream()) != 0) fail_to("write", path_);
  if (replaces && ::fsync(::fileno(stream())) != 0) fail_to("write", path_);
  if (std::fclose(stream_.release()) != 0) fail_to("write", path_);
  if (!replaces) return;

  if (!claim_.is_at(temporary_)) {
    fail("cannot write {}: its temporary file was removed meanwhile.", path_.string());
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("write", path_);
  temporary_.clear();
  claim_ = {};
  // The file is in place whether or not this file system can sync a folder.
  const Descriptor folder(folder_of(target_), O_RDONLY);
  if (folder) ::fsync(folder.number());
}

void require_writable(const fs::path& path) {
  // A pipe is not opened on trial: its reader would take the close for the end of the output.
  if (replaced_file(path)) const AtomicFile trial(path);
}

MappedFile::MappedFile(const fs::path& path) : MappedFile(Descriptor(path, O_RDONLY), path) {}

MappedFile::MappedFile(const Descriptor& file, const fs::path& path) {
  if (!file && errno == ENOENT) fail("{} does not exist.", path.string());
  struct stat status {};
  if (!file || ::fstat(file.number(), &status) != 0) fail_to("read", path);
  if (S_ISDIR(status.st_mode)) fail("{} is a folder, not a file.", path.string());
  if (!S_ISREG(status.st_mode)) {
    fail("{} is a pipe or a device. Save it as a file first.", path.string());
  }
  if (status.st_size == 0) fail("{} is empty.", path.string());

  size_ = status.st_size;
  start_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start_ == MAP_FAILED) fail_to("read", path);
  add_mapping(bytes());
}

MappedFile::~MappedFile() {
  remove_mapping(bytes());
  ::munmap(start_, size_);
}

void for_each_stretch(std::span<const std::byte> bytes,
                      const std::function<void(std::span<const std::byte>)>& use) {
  constexpr std::size_t stretch = std::size_t{4} << 20U;
  for (std::size_t at = 0; at < bytes.size(); at += stretch) {
    const std::span part = bytes.subspan(at, std::min(stretch, bytes.size() - at));
    use(part);
    if (bytes.size() > stretch) drop_mapped_pages(part);
  }
  require_unchanged(bytes);
}

}  // namespace dubito
