#include "app/command_files.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/fail.h"
#include "core/io/files.h"
#include "core/text.h"
#include "onnx/file/data_files.h"
#include "readers/images/image_files.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

/// Where a write would land. Unlike weakly_canonical, it follows a last link that dangles.
fs::path destination(fs::path path) {
  constexpr int most_links = 40;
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

std::vector<NamedPath> given(std::vector<NamedPath> paths) {
  std::erase_if(paths, [](const NamedPath& named) { return named.path.empty(); });
  return paths;
}

/// The folder's own files: those that are there, and those of `outputs` that would become such.
std::vector<NamedPath> own_files(const OutputFolder& folder,
                                 const std::vector<NamedPath>& outputs) {
  std::error_code absent;
  std::vector<fs::path> paths(fs::directory_iterator(folder.path, absent), {});
  for (const NamedPath& output : outputs) {
    const fs::path path = destination(output.path);
    if (path.parent_path() == destination(folder.path)) paths.push_back(path);
  }
  std::vector<NamedPath> own;
  for (const fs::path& path : paths) {
    const auto matches = [&](const char* pattern) {
      return ::fnmatch(pattern, path.filename().c_str(), 0) == 0;
    };
    if (std::ranges::any_of(folder.patterns, matches)) own.push_back({folder.name, path});
  }
  return own;
}

void require_distinct(const NamedPath& file, const NamedPath& other) {
  const fs::path one = destination(file.path);
  const fs::path two = destination(other.path);
  if (are_one_file(one, two)) {
    fail("{} and {} name the same file, {}. Choose another name for one of them.", file.name,
         other.name, printable(other.path.string()));
  }
  if (lies_in(two, one)) {
    fail("{} lies within {}, which {} names as a file. Choose another name for one of them.",
         other.name, printable(one.string()), file.name);
  }
}

/// Only a regular file has contents to lose.
void require_kept(const NamedPath& input, std::vector<NamedPath> outputs) {
  std::error_code absent;
  std::erase_if(outputs,
                [&](const NamedPath& output) { return !fs::is_regular_file(output.path, absent); });
  if (outputs.empty()) return;
  const fs::path path = input.path == "-" ? "/dev/stdin" : input.path;
  for (const fs::path& file :
       fs::is_directory(path, absent) ? image_files(path) : std::vector{path}) {
    for (const NamedPath& output : outputs) {
      if (!are_one_file(file, output.path)) continue;
      fail("{} would destroy {}, which is also an input ({}). Choose another name.", output.name,
           printable((input.path == "-" ? output.path : file).string()), input.name);
    }
  }
}

void require_one_reader_of_standard_input(std::vector<NamedPath> inputs) {
  std::erase_if(inputs, [](const NamedPath& input) { return input.path != "-"; });
  if (inputs.size() < 2) return;
  fail("{} and {} cannot both be standard input.", inputs[0].name, inputs[1].name);
}

}  // namespace

std::vector<NamedPath> inputs_of(const FitCommand& command) {
  std::vector<NamedPath> inputs;
  if (!command.data.cells && !command.data.arrays) inputs.push_back({"DATA", command.data.path});
  if (!command.from.empty()) inputs.push_back({"--from", command.from});
  const std::string network = command.network.value_or("");
  if (!lower_case(network).ends_with(".onnx")) return inputs;
  const std::set<fs::path> weights = onnx::data_files(network);
  inputs.reserve(inputs.size() + 1 + weights.size());
  inputs.push_back({"--net", network});
  for (const fs::path& file : weights) inputs.push_back({"the weights of --net", file});
  return inputs;
}

void require_apart(const CommandFiles& files) {
  require_one_reader_of_standard_input(files.inputs);
  std::vector<NamedPath> outputs = given(files.outputs);
  for (const NamedPath& output : outputs) {
    if (output.path != "-") continue;
    fail("{} needs a file's name: standard output holds the results.", output.name);
  }
  if (files.prints) {
    outputs.insert(outputs.begin(), {"standard output", "/dev/stdout"});
    if (!files.updated.path.empty()) require_kept(files.updated, {outputs.front()});
  }
  for (auto first = outputs.begin(); first != outputs.end(); ++first) {
    for (auto second = first + 1; second != outputs.end(); ++second) {
      require_distinct(*first, *second);
    }
  }

  std::vector<NamedPath> written = outputs;
  for (const OutputFolder& folder : files.folders) {
    if (folder.path.empty()) continue;
    const std::vector<NamedPath> own = own_files(folder, outputs);
    for (const NamedPath& output : outputs) {
      require_distinct(output, {folder.name, folder.path});
      for (const NamedPath& file : own) require_distinct(output, file);
    }
    written.insert(written.end(), own.begin(), own.end());
  }
  for (const NamedPath& input : given(files.inputs)) require_kept(input, written);
}

void require_usable(const CommandFiles& files) {
  require_apart(files);
  for (const NamedPath& output : given(files.outputs)) require_writable(output.path);
}

void require_model_name(const fs::path& output) {
  if (output.empty() || output == "-") {
    fail("name the model's file with -o, as in -o model.dubito.");
  }
}

}  // namespace dubito
