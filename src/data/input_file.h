#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace dubito {

/// The bytes of a file, or of standard input for "-". Gzip is recognised by content and undone.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  /// The name to print in a message.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Fills `bytes`, or as much of it as the file has left, and returns how much that was.
  std::size_t read(std::span<std::byte> bytes);

 private:
  struct Close {
    void operator()(gzFile_s* file) const;
  };

  std::string name_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::size_t unpacked_ = 0;
};

}  // namespace dubito
