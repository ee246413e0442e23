#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/commands.h"

/// Keeps a command from destroying an input, or one output with another.
namespace dubito {

struct NamedPath {
  std::string name;            ///< What a message calls it, such as its flag.
  std::filesystem::path path;  ///< Empty if it was not given.
};

/// A folder in which a command writes and removes files of its own. It may hold others too.
struct OutputFolder {
  std::string name;
  std::filesystem::path path;
  std::vector<const char*> patterns;  ///< Of its own files' names, as a shell matches them.
};

/// All that a command reads and writes.
struct CommandFiles {
  std::vector<NamedPath> inputs{};  ///< Files, folders of images, or "-" for standard input.
  std::vector<NamedPath> outputs{};
  std::vector<OutputFolder> folders{};
  NamedPath updated{};  ///< An input that `outputs` may replace.
  bool prints = true;   ///< Whether standard output is one more output.
};

/// The data, and any imported network with the files of its weights.
std::vector<NamedPath> inputs_of(const FitCommand& command);

/// Throws if two clash, by any spelling or link. Outputs need not exist yet, and nothing is
/// written.
void require_apart(const CommandFiles& files);

/// The same, and throws unless each of the outputs can be written.
void require_usable(const CommandFiles& files);

/// Throws unless -o names a file.
void require_model_name(const std::filesystem::path& output);

}  // namespace dubito
