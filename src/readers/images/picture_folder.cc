#include "readers/images/picture_folder.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "core/io/files.h"
#include "core/shape.h"
#include "core/system/resources.h"
#include "core/system/threads.h"
#include "core/text.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

using Names = std::vector<std::string>;

Names names_of(Part part) {
  return part == Part::train ? Names{"train", "training"}
                             : Names{"test", "testing", "val", "valid", "validation"};
}

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(path.extension().string())) > 0;
}

/// Without what file managers, archivers and notebooks leave behind.
std::vector<fs::directory_entry> visible_entries(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    const std::string name = next->path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX" && name != "@eaDir") entries.push_back(*next);
  }
  if (error) fail("cannot read {}: {}.", printable(folder.string()), error.message());
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::string fault_in(const std::string& name, const InputError& error) {
  return fmt::format("{}: {}", printable(name), error.what());
}

template <class T>
Tensor decode_as(std::span<const PictureFile> files, const Shape& shape, double crop, int threads,
                 std::vector<std::string>& faults) {
  const Index size = element_count(shape);
  require_memory(static_cast<double>(size) * std::ssize(files) * sizeof(T), "holding the pictures",
                 "Pass a smaller --image-size.");
  std::vector<T> all(size * files.size());
  parallel_for(std::ssize(files), thread_count(threads), [&](Index row, int /*worker*/) {
    try {
      std::vector<float> pixels(size);
      read_picture(MappedFile(files[row].path).bytes(), shape, pixels, crop);
      std::ranges::transform(pixels, &all[row * size], [](float x) { return static_cast<T>(x); });
    } catch (const InputError& error) {
      faults[row] = fault_in(files[row].name, error);
    }
  });
  Index kept = 0;
  for (Index row = 0; row < std::ssize(files); ++row) {
    if (!faults[row].empty()) continue;
    if (kept < row) std::copy_n(&all[row * size], size, &all[kept * size]);
    ++kept;
  }
  all.resize(kept * size);
  return {concatenated({kept}, shape), std::move(all)};
}

}  // namespace

bool has_picture_name(const fs::path& path) {
  return has_extension(path, {".png", ".jpg", ".jpeg", ".jpe", ".jfif"});
}

std::optional<fs::path> part_folder(const fs::path& folder, Part part) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) return std::nullopt;
  const std::vector<fs::directory_entry> entries = visible_entries(folder);
  const auto find = [&](const Names& names) -> std::optional<fs::path> {
    for (const std::string& name : names) {
      for (const fs::directory_entry& entry : entries) {
        if (lower_case(entry.path().filename().string()) == name && entry.is_directory(error)) {
          return entry.path();
        }
      }
    }
    return std::nullopt;
  };
  // A train is also a thing to photograph, so a part must hold the folders of classes.
  const std::optional<fs::path> train = find(names_of(Part::train));
  const auto is_folder = [&](const auto& entry) { return entry.is_directory(error); };
  const std::optional<fs::path> test = find(names_of(Part::test));
  if (!train || !(test || std::ranges::any_of(visible_entries(*train), is_folder))) {
    return std::nullopt;
  }
  return part == Part::train ? train : test;
}

std::vector<std::string> folders_beside_parts(const fs::path& folder) {
  Names others;
  if (!part_folder(folder, Part::train)) return others;
  for (const fs::directory_entry& entry : visible_entries(folder)) {
    const std::string name = entry.path().filename().string();
    const auto names = [&](Part part) {
      return std::ranges::count(names_of(part), lower_case(name)) > 0;
    };
    std::error_code error;
    if (entry.is_directory(error) && !names(Part::train) && !names(Part::test))
      others.push_back(name);
  }
  return others;
}

PictureFolder::PictureFolder(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) {
    list(path, "", 0);
  } else {
    consider(path, path.filename().string());
  }
}

void PictureFolder::list(const fs::path& folder, const std::string& prefix, int depth) {
  constexpr int deepest = 16;
  if (depth > deepest) {
    fail("{} lies more than {} folders deep. Does a link lead back to a folder above it?",
         printable(folder.string()), deepest);
  }
  for (const fs::directory_entry& entry : visible_entries(folder)) {
    const std::string name = prefix + entry.path().filename().string();
    std::error_code error;
    if (entry.is_directory(error)) {
      list(entry.path(), name + '/', depth + 1);
    } else {
      consider(entry.path(), name);
    }
  }
}

void PictureFolder::consider(const fs::path& path, const std::string& name) {
  if (has_extension(path,
                    {".avif", ".bmp", ".gif", ".heic", ".pgm", ".ppm", ".tif", ".tiff", ".webp"})) {
    other_formats_.push_back(name);
  } else if (!has_picture_name(path)) {
    ++other_files_;
  } else if (!is_utf8(name)) {
    fail("the name of {} is not UTF-8. Rename it.", printable(path.string()));
  } else {
    try {
      const std::size_t slash = name.find('/');
      files_.push_back({path, name, slash == std::string::npos ? "" : name.substr(0, slash),
                        read_picture_header(MappedFile(path).bytes())});
      deep_ = deep_ || files_.back().header.deep;
    } catch (const InputError& error) {
      faults_.push_back(fault_in(name, error));
    }
  }
}

void PictureFolder::keep_labelled() {
  std::erase_if(files_, [&](const PictureFile& file) {
    if (file.label.empty()) unlabelled_.push_back(file.name);
    return file.label.empty();
  });
}

DecodedPictures PictureFolder::decode(std::span<const PictureFile> files, const Shape& shape,
                                      double crop, int threads) {
  if (shape[2] != 1 && shape[2] != 3) {
    fail("the model takes images of {} channels, but a picture has 1 or 3. Use an .npz file.",
         shape[2]);
  }
  std::vector<std::string> faults(files.size());
  DecodedPictures decoded{.pixels =
                              deep_ ? decode_as<float>(files, shape, crop, threads, faults)
                                    : decode_as<std::uint8_t>(files, shape, crop, threads, faults)};
  for (std::size_t row = 0; row < files.size(); ++row) {
    if (faults[row].empty()) {
      decoded.files.push_back(&files[row]);
    } else {
      faults_.push_back(std::move(faults[row]));
    }
  }
  return decoded;
}

std::vector<std::string> PictureFolder::warnings() const {
  std::vector<std::string> warnings;
  if (!faults_.empty()) {
    constexpr std::size_t most_listed = 10;
    std::string& text = warnings.emplace_back(
        fmt::format("left out {} that cannot be read:", counted(std::ssize(faults_), "picture")));
    for (std::size_t i = 0; i < std::min(faults_.size(), most_listed); ++i)
      text += "\n  " + faults_[i];
    if (faults_.size() > most_listed) text += "\n  and others.";
  }
  const auto list = [&](const std::vector<std::string>& names, std::string_view why) {
    if (names.empty()) return;
    warnings.push_back(fmt::format("left out {} {}: {}.", counted(std::ssize(names), "picture"),
                                   why, quoted_list(names, 5)));
  };
  list(other_formats_, "in formats other than PNG and JPEG");
  list(unlabelled_, "in no class's subfolder");
  return warnings;
}

Shape usual_picture_shape(std::span<const PictureFile> files, Index longest) {
  const auto median = [&](Index PictureHeader::*side) {
    std::vector<Index> sides;
    for (const PictureFile& file : files) sides.push_back(file.header.*side);
    std::ranges::nth_element(sides, sides.begin() + std::ssize(sides) / 2);
    return static_cast<double>(sides[sides.size() / 2]);
  };
  const std::array sides{median(&PictureHeader::height), median(&PictureHeader::width)};
  const double factor = std::min(static_cast<double>(longest) / std::max(sides[0], sides[1]), 1.0);
  const auto shrunk = [&](double side) { return std::max<Index>(std::llround(side * factor), 1); };
  const bool colour =
      std::ranges::any_of(files, [](const auto& file) { return file.header.colour; });
  return {shrunk(sides[0]), shrunk(sides[1]), colour ? 3 : 1};
}

}  // namespace dubito
