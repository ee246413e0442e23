#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "readers/input_file.h"

namespace dubito {

/// The text of a file. A byte order mark, or else `encoding`, says what to convert to UTF-8 from.
/// With neither, its bytes pass unchanged.
class TextFile {
 public:
  TextFile(const std::filesystem::path& path, std::string encoding);

  [[nodiscard]] const std::string& name() const { return file_.name(); }

  /// Of its first few bytes, before any are read.
  [[nodiscard]] bool starts_with(std::string_view bytes) const {
    return waiting_.starts_with(bytes);
  }

  /// Appends about `bytes` more to `text`. Returns false if the file had none left.
  bool append_to(std::string& text, std::size_t bytes);

 private:
  struct Close {
    void operator()(void* converter) const;
  };

  std::size_t append_bytes(std::string& text, std::size_t bytes);

  InputFile file_;
  std::string waiting_;  ///< Bytes that were read, but not yet passed on.
  std::string encoding_;
  std::unique_ptr<void, Close> converter_;  ///< Null if there is nothing to convert.
};

}  // namespace dubito
