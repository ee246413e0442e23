#include "app/export/export.h"

#include "app/command_files.h"
#include "app/evaluate/calibrating.h"
#include "app/export/network.h"
#include "app/export/state_dict.h"
#include "app/paths.h"
#include "app/predict/predictor.h"
#include "core/fail.h"
#include "core/text.h"
#include "posterior/evaluate.h"

namespace dubito {

std::vector<std::string> export_model(const Posterior& posterior, const std::filesystem::path& path,
                                      const ExportOptions& options) {
  require_level_flag(options.level);
  const std::string extension = lower_case(path.extension().string());
  if (extension != ".onnx" && extension != ".safetensors") {
    fail("{} must end in .onnx, for a whole network, or .safetensors, for draws of the weights.",
         in_quotes(path.string()));
  }
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  const bool is_table = contents.encoding && contents.encoding->kind == Encoding::Kind::table;
  if (!options.names.empty() && (!is_table || extension != ".onnx"))
    fail("--names is for writing a model of a table as ONNX.");
  const Predictor predictor = Predictor::checked(posterior, options.draws);

  std::vector<std::string> warnings;
  if (extension == ".safetensors") {
    write_safetensors(path, state_dicts(contents, options.draws, warnings));
  } else {
    if (contents.encoding) warnings = conformal_warnings(predictor, options.level);
    write_file(path, exported::onnx_network(contents, options, warnings));
  }
  return warnings;
}

void run(const ExportCommand& command, const Console& console) {
  require_usable({.inputs = {{"MODEL", command.model}, {"--names", command.options.names}},
                  .outputs = {{"-o", command.output}}});
  const Posterior posterior = Posterior::load(command.model);
  for (const std::string& warning : export_model(posterior, command.output, command.options))
    console.warn(warning);
  const Index draws = count_draws(posterior, command.options.draws);
  console.remark(fmt::format("Wrote {}, with {}.", printable(command.output.string()),
                             counted(draws, "draw")));
}

}  // namespace dubito
