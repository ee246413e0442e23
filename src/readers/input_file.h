#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace dubito {

/// The bytes of a file, or of standard input for "-". Gzip is recognised by content and undone.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(InputFile&& other) noexcept;
  InputFile& operator=(InputFile&& other) noexcept;
  ~InputFile();

  /// The name to print in a message.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Fills `bytes`, or as much of it as the file has left, and returns how much that was.
  std::size_t read(std::span<std::byte> bytes);

 private:
  class Stream;

  std::string name_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace dubito
