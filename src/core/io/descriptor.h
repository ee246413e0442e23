#pragma once

#include <cerrno>
#include <filesystem>
#include <string_view>
#include <utility>

/// Open files, and the locks that tell a live process's files from those that a killed one left.
namespace dubito {

/// Throws InputError, as "cannot write m.dubito: No space left on device."
[[noreturn]] void fail_to(std::string_view verb, const std::filesystem::path& path,
                          int error = errno);

/// An open file or folder, or none.
class Descriptor {
 public:
  Descriptor() = default;

  /// With the flags of open(2). A pipe does not block it. If it fails, errno says why.
  Descriptor(const std::filesystem::path& path, int flags);

  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

  /// Whether `path` still names this very file.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const;

 private:
  int number_ = -1;
};

/// Creates an empty file, locked until it is closed or its process ends, in place of one that is
/// abandoned. If it fails, errno says why: EEXIST if another holds the name.
Descriptor claim(const std::filesystem::path& path);

/// Removes a file that was claimed, unless it is still held. Returns whether there was any file.
bool remove_if_abandoned(const std::filesystem::path& path);

}  // namespace dubito
