#include <optional>

#include "app/calibrating.h"
#include "app/commands.h"
#include "app/draws_file.h"
#include "app/paths.h"
#include "app/prediction_csv.h"
#include "core/fail.h"
#include "core/files.h"
#include "posterior/blocks.h"

namespace dubito {
namespace {

std::string chunk_lines(const PredictionFormat& format, const Predictive& predictive,
                        const Examples& chunk, int threads) {
  const auto lines_of = [&](const Predictive& block, Index first, Index count) {
    std::span<const std::uint8_t> outside_training = chunk.outside_training;
    if (!outside_training.empty()) outside_training = outside_training.subspan(first, count);
    return prediction_lines(format, block, outside_training);
  };
  std::string text;
  for (const std::string& lines : map_blocks(predictive, threads, lines_of)) text += lines;
  return text;
}

}  // namespace

void run(const PredictCommand& command, const Console& console) {
  const Query& query = command.query;
  const Predictor predictor = Predictor::open(query);
  std::optional<AtomicFile> file;
  if (!command.output.empty() && command.output != "-") {
    require_output(command.output, {query.model, query.data.path});
    file.emplace(command.output);
  }
  std::optional<DrawsWriter> draws;
  if (!command.save_draws.empty()) {
    if (command.save_draws == command.output) fail("-o and --save-draws name the same file.");
    require_output(command.save_draws, {query.model, query.data.path});
    draws.emplace(command.save_draws);
  }
  for (const std::string& warning : conformal_warnings(predictor, query.level))
    console.warn(warning);

  // The header waits for the first rows, so that data which is refused at once prints nothing.
  const PredictionFormat format{predictor.encoding(), query.level, predictor.calibration()};
  std::string pending = prediction_header(format);
  const auto flush = [&] {
    if (file) {
      file->write(pending);
    } else {
      console.print(pending);
    }
    pending.clear();
  };
  predictor.chunks(query.data, /*with_targets=*/false, console)([&](const Examples& chunk) {
    const Predictive predictive = predictor.predict(chunk);
    if (draws) draws->add(predictive);
    pending += chunk_lines(format, predictive, chunk, query.draws.threads);
    flush();
  });
  flush();
  if (draws) draws->commit();
  if (file) file->commit();
}

}  // namespace dubito
