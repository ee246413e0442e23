#include "app/export/export.h"

#include "app/command_files.h"
#include "app/export/state_dict.h"
#include "app/predict/predictor.h"
#include "core/fail.h"
#include "core/text.h"

namespace dubito {

std::vector<std::string> export_model(const Posterior& posterior, const std::filesystem::path& path,
                                      const ExportOptions& options) {
  require_level_flag(options.level);
  const std::string extension = lower_case(path.extension().string());
  std::vector<std::string> warnings;
  if (extension == ".safetensors") {
    write_safetensors(path, state_dicts(PosteriorContents::of(posterior), options.draws, warnings));
  } else {
    fail("{} must end in .safetensors.", in_quotes(path.string()));
  }
  return warnings;
}

}  // namespace dubito
