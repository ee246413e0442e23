#pragma once

#include <filesystem>
#include <vector>

#include "core/io/descriptor.h"
#include "dubito/tensor.h"

namespace dubito {

/// The files of one fit or more, each under its number, and a lock while one of them runs. Files
/// of any other name are left alone.
class CheckpointFolder {
 public:
  /// Makes it if it is absent, and clears away what a killed fit left that is of no use. Throws
  /// InputError if it cannot be written or another fit is using it.
  explicit CheckpointFolder(std::filesystem::path path);
  CheckpointFolder(const CheckpointFolder&) = delete;
  CheckpointFolder& operator=(const CheckpointFolder&) = delete;

  /// Clears it in the same way, and removes it if that leaves nothing.
  ~CheckpointFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path state_file(Index fit) const;
  [[nodiscard]] std::filesystem::path draws_file(Index fit) const;

  /// False if the folder has been removed meanwhile. What is there now may be another fit's, and
  /// nothing here changes it.
  [[nodiscard]] bool is_held() const;

  /// The fits that have a checkpoint, oldest first.
  [[nodiscard]] std::vector<Index> fits() const;

  void remove(Index fit) const;

  /// Marks the fit whose result is with its caller, until the folder is next opened.
  void mark_returned(Index fit) const;

  // Of a folder that need not exist.
  static bool holds_any(const std::filesystem::path& path);
  static bool holds_returned(const std::filesystem::path& path);

  /// Removes the checkpoint that is so marked, once that result is safe. It never throws.
  static void release(const std::filesystem::path& path);

 private:
  void remove_unfinished_files() const;

  std::filesystem::path path_;
  Descriptor lock_;
  std::vector<Index> returned_;  ///< As marked when it was opened.
};

}  // namespace dubito
