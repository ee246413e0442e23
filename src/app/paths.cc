#include "app/paths.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/fail.h"
#include "core/files.h"
#include "core/text.h"
#include "data/picture_folder.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

bool is_standard_output(const fs::path& path) { return path.empty() || path == "-"; }

/// Where a write would land. Unlike weakly_canonical, it follows a last link that dangles.
fs::path destination(fs::path path) {
  constexpr int most_links = 40;
  if (is_standard_output(path)) return "/dev/stdout";
  std::error_code error;
  path = fs::absolute(path, error);
  if (!path.has_filename()) path = path.parent_path();
  for (int links = 0; links < most_links && !fs::exists(path, error) && fs::is_symlink(path, error);
       ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path resolved = fs::weakly_canonical(path, error);
  return error ? path : resolved;
}

/// Unlike fs::equivalent, it also knows pipes. Nothing is lost in a terminal or in /dev/null.
bool are_one_file(const fs::path& first, const fs::path& second) {
  struct stat one {};
  struct stat other {};
  if (::stat(first.c_str(), &one) != 0 || ::stat(second.c_str(), &other) != 0) {
    return first == second;
  }
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino && !S_ISCHR(one.st_mode);
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  const auto [in_path, in_folder] = std::ranges::mismatch(path, folder);
  return in_folder == folder.end() && in_path != path.end();
}

}  // namespace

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

void require_output(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs) {
  if (output == "-") fail("this output needs a file's name: standard output holds the results.");
  std::error_code absent;
  for (const std::filesystem::path& input : inputs) {
    if (std::filesystem::is_regular_file(output, absent) &&
        std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, absent)) {
      fail("the output {} is also an input, which writing it would destroy. Choose another name.",
           printable(output.string()));
    }
  }
  require_writable(output);
  if (replaced_file(output) && are_one_file(output, "/dev/stdout")) {
    fail("standard output goes to {} too, so one would replace the other. Choose another name.",
         printable(output.string()));
  }
}

void require_apart(const std::vector<Output>& outputs) {
  for (auto first = outputs.begin(); first != outputs.end(); ++first) {
    for (auto second = first + 1; second != outputs.end(); ++second) {
      const fs::path one = destination(first->path);
      const fs::path other = destination(second->path);
      if (are_one_file(one, other)) {
        fail("{} and {} name the same file, {}. Choose another name for one of them.",
             is_standard_output(first->path) ? "standard output" : first->name, second->name,
             printable(other.string()));
      }
      if (lies_in(other, one)) {
        fail("{} lies within {}, which {} names as a file. Choose another name for one of them.",
             second->name, printable(one.string()), first->name);
      }
    }
  }
}

void require_model_output(const std::filesystem::path& output, const std::filesystem::path& data) {
  if (output.empty() || output == "-")
    fail("name the model's file with -o, as in -o model.dubito.");
  require_output(output, {data});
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
