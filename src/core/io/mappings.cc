#include "core/io/mappings.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "core/fail.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

struct FileVersion {
  std::pair<dev_t, ino_t> file;
  off_t size;
  fs::file_time_type written;

  bool operator==(const FileVersion&) const = default;
};

std::optional<FileVersion> version_of(const fs::path& path) {
  // The time comes first: if another file takes the name in between, it is seen to be another.
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(path, error);
  struct stat status {};
  if (error || ::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileVersion{{status.st_dev, status.st_ino}, status.st_size, written};
}

struct Mapping {
  const std::byte* start = nullptr;
  fs::path path{};
  std::optional<FileVersion> version{};  ///< If it is watched.
};

struct Mappings {
  std::mutex mutex;
  std::map<const std::byte*, Mapping> by_end;
  std::atomic<int> watched = 0;  ///< Usually none, and then predictions need not take the lock.
};

/// Never destroyed, since a posterior with static storage may outlive it.
Mappings& all() {
  static auto& mappings = *new Mappings;
  return mappings;
}

std::optional<Mapping> mapping_of(std::span<const std::byte> bytes) {
  const std::lock_guard lock(all().mutex);
  const auto found = all().by_end.lower_bound(std::to_address(bytes.end()));
  if (found == all().by_end.end() || std::less()(bytes.data(), found->second.start)) {
    return std::nullopt;
  }
  return found->second;
}

}  // namespace

void add_mapping(std::span<const std::byte> mapping) {
  const std::lock_guard lock(all().mutex);
  all().by_end[std::to_address(mapping.end())] = {.start = mapping.data()};
}

void remove_mapping(std::span<const std::byte> mapping) {
  const std::lock_guard lock(all().mutex);
  const auto removed = all().by_end.extract(std::to_address(mapping.end()));
  if (removed && removed.mapped().version) --all().watched;
}

void watch_mapping(std::span<const std::byte> mapping, const fs::path& path) {
  const Mapping watched{mapping.data(), fs::absolute(path), version_of(path)};
  const std::lock_guard lock(all().mutex);
  all().by_end.at(std::to_address(mapping.end())) = watched;
  if (watched.version) ++all().watched;
}

void drop_mapped_pages(std::span<const std::byte> bytes) {
  const std::optional<Mapping> mapping = mapping_of(bytes);
  if (!mapping) return;
  const auto into_page = (bytes.data() - mapping->start) % ::sysconf(_SC_PAGESIZE);
  ::madvise(const_cast<std::byte*>(bytes.data() - into_page), bytes.size() + into_page,
            MADV_DONTNEED);
}

void require_unchanged(std::span<const std::byte> bytes) {
  if (all().watched == 0) return;
  const std::optional<Mapping> mapping = mapping_of(bytes);
  if (!mapping || !mapping->version) return;
  const std::optional<FileVersion> now = version_of(mapping->path);
  if (!now || now->file != mapping->version->file || now == mapping->version) return;
  fail(
      "{} was overwritten while it was in use. Open it again, and next time replace it by "
      "renaming a new file over it, as mv does.",
      mapping->path.string());
}

}  // namespace dubito
