#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

#include "core/io/files.h"
#include "dubito/tensor.h"

namespace dubito {

/// A file of a known size, whose parts are written in any order and by any thread.
class SizedFile {
 public:
  /// Keeps what the file held. Its blocks are reserved where the file system can do that, so that
  /// a full disk shows now.
  SizedFile(std::filesystem::path path, Index size);

  void write(Index offset, std::span<const std::byte> bytes) const;
  void read(Index offset, std::span<std::byte> bytes) const;

  /// Returns once all that was written would outlast a power cut.
  void sync() const;

  [[nodiscard]] std::shared_ptr<const MappedFile> map() const {
    return std::make_shared<const MappedFile>(file_, path_);
  }

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace dubito
