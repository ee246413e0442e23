#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/console.h"
#include "dubito/posterior.h"

namespace dubito {

struct ExportOptions {
  DrawOptions draws{};
  double level = 0.9;  ///< Of intervals and conformal sets.

  /// A table that spells out the categories and units that the model holds only as hashes.
  std::filesystem::path names{};
};

/// Writes a whole file or nothing, as docs/export.md describes: a network if `path` ends in .onnx,
/// and draws of the weights if in .safetensors. Returns a warning for each way in which the file
/// falls short of predict. Throws InputError for what cannot be exported.
std::vector<std::string> export_model(const Posterior& posterior, const std::filesystem::path& path,
                                      const ExportOptions& options = {});

struct ExportCommand {
  std::filesystem::path model{};
  std::filesystem::path output{};
  ExportOptions options{};
};

void run(const ExportCommand& command, const Console& console);

}  // namespace dubito
