#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "readers/images/images.h"
#include "readers/images/picture.h"

namespace dubito {

/// Whether the name ends as a PNG or JPEG file's does.
bool has_picture_name(const std::filesystem::path& path);

/// The subfolder that holds one part: train, or else test, val, valid or validation.
std::optional<std::filesystem::path> part_folder(const std::filesystem::path& folder, Part part);

/// The names of the subfolders that are no part, if the folder has parts.
std::vector<std::string> folders_beside_parts(const std::filesystem::path& folder);

struct PictureFile {
  std::filesystem::path path{};
  std::string name{};   ///< Its path within the folder.
  std::string label{};  ///< The first folder of that; empty if it has none.
  PictureHeader header{};
};

struct DecodedPictures {
  Tensor pixels{};  ///< [rows, height, width, channels]: bytes, or float32 if any file is deep.
  std::vector<const PictureFile*> files{};
};

/// The pictures under a folder, in the byte order of their paths, or else one picture. Those that
/// cannot be read are left out, and remembered.
class PictureFolder {
 public:
  /// Reads every file's header.
  explicit PictureFolder(const std::filesystem::path& path);

  [[nodiscard]] std::span<const PictureFile> files() const { return files_; }

  /// Leaves out the pictures that are in no class's subfolder.
  void keep_labelled();

  /// Decodes some of files().
  DecodedPictures decode(std::span<const PictureFile> files, const Shape& shape, double crop,
                         int threads);

  /// What was left out so far, and why.
  [[nodiscard]] std::vector<std::string> warnings() const;
  [[nodiscard]] Index other_files() const { return other_files_; }

 private:
  void list(const std::filesystem::path& folder, const std::string& prefix, int depth);
  void consider(const std::filesystem::path& path, const std::string& name);

  std::vector<PictureFile> files_;
  bool deep_ = false;
  Index other_files_ = 0;
  std::vector<std::string> other_formats_;
  std::vector<std::string> unlabelled_;
  std::vector<std::string> faults_;
};

/// The median size, shrunk in proportion until no side is over `longest`, and three channels if
/// any picture has them.
Shape usual_picture_shape(std::span<const PictureFile> files, Index longest);

}  // namespace dubito
