#include "app/paths.h"

#include "core/fail.h"
#include "core/io/files.h"
#include "core/text.h"
#include "readers/images/picture_folder.h"

namespace dubito {

Format format_of(const DataSource& source) {
  if (source.cells || source.arrays) return source.cells ? Format::table : Format::arrays;
  const std::string name = printable(source.path.string());
  std::error_code error;
  const bool is_folder = source.path != "-" && std::filesystem::is_directory(source.path, error);
  if (error) fail("cannot read {}: {}.", name, error.message());
  const bool is_npz = lower_case(source.path.extension().string()) == ".npz";
  const bool is_images = is_folder || has_picture_name(source.path);
  if ((is_images || is_npz) && source.table != TableOptions{}) {
    fail("{} for tables, but {} is {}.",
         source.table.missing.empty() ? "some of these flags are" : "--missing is", name,
         is_npz      ? "an .npz file, where NaN marks a missing number"
         : is_folder ? "a folder"
                     : "a picture");
  }
  if (source.part && !is_folder) fail("--part is for folders of images, but {} is not one.", name);
  if (is_images) return Format::folder;
  return is_npz ? Format::arrays : Format::table;
}

bool is_pictures(const DataSource& source) {
  return format_of(source) == Format::folder && !holds_packed_images(source.path);
}

bool has_parts(const DataSource& source) {
  return format_of(source) == Format::folder &&
         (holds_packed_images(source.path) || part_folder(source.path, Part::test));
}

std::string short_name(const std::filesystem::path& path) {
  if (path == "-") return "standard input";
  const std::filesystem::path full = std::filesystem::absolute(path).lexically_normal();
  return (full.has_filename() ? full : full.parent_path()).filename().string();
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  AtomicFile file(path);
  file.write(contents);
  file.commit();
}

void require_readable_by_ranks(const std::filesystem::path& input) {
  std::error_code absent;
  if (input != "-" && !std::filesystem::is_other(input, absent)) return;
  fail("every rank reads the data, but {} reaches only one. Save it as a file first.",
       input == "-" ? "standard input" : "the stream " + printable(input.string()));
}

}  // namespace dubito
