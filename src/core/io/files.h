#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "core/io/descriptor.h"

namespace dubito {

/// A file that appears whole or not at all: it is written under a temporary name, and replaces
/// `path` only on commit. A link is followed, and a replaced file's permissions are kept. What
/// cannot be replaced (a pipe, a device, /dev/stdout) is written straight through. The temporary
/// file of a process that was killed goes when the same path is next written.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Writes are buffered, so small ones are cheap.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text);

  /// Puts the file in place, durably. Nothing may be written afterwards.
  void commit();

 private:
  struct Close {
    void operator()(std::FILE* stream) const;
  };

  [[nodiscard]] std::FILE* stream() const;

  std::filesystem::path path_;       ///< As the caller spelled it, for messages.
  std::filesystem::path target_;     ///< With links followed.
  std::filesystem::path temporary_;  ///< Empty when writing straight through, and once committed.
  Descriptor claim_;                 ///< On the temporary file.
  std::unique_ptr<std::FILE, Close> stream_;
};

/// Throws now what AtomicFile would throw after a long computation. It leaves nothing behind.
void require_writable(const std::filesystem::path& path);

/// The regular file, present or not, that writing `path` replaces; nothing for a stream.
std::optional<std::filesystem::path> replaced_file(const std::filesystem::path& path);

/// Removes what killed processes left of their AtomicFiles for this regular file.
void remove_abandoned_writes(const std::filesystem::path& target);

/// A whole regular file, mapped read-only at the start of a page.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);

  /// Of a file that is open, and so need no longer be at `path`.
  MappedFile(const Descriptor& file, const std::filesystem::path& path);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(start_), size_};
  }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

/// Hands over `bytes` in order, a few megabytes at a time. If they are many and lie in a
/// MappedFile, the pages that were read leave resident memory again.
void for_each_stretch(std::span<const std::byte> bytes,
                      const std::function<void(std::span<const std::byte>)>& use);

}  // namespace dubito
