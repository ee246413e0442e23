#include <optional>

#include "app/blocks.h"
#include "app/commands.h"
#include "app/paths.h"
#include "app/prediction_csv.h"
#include "app/predictor.h"
#include "core/files.h"

namespace dubito {
namespace {

std::string predict_chunk(const Predictor& predictor, const Examples& chunk, const Query& query) {
  const auto lines_of = [&](const Predictive& block, Index first, Index count) {
    std::span<const std::uint8_t> outside_training = chunk.outside_training;
    if (!outside_training.empty()) outside_training = outside_training.subspan(first, count);
    return prediction_lines(predictor.encoding(), block, query.level, outside_training);
  };
  std::string text;
  for (const std::string& lines :
       map_blocks(predictor.predict(chunk), query.draws.threads, lines_of)) {
    text += lines;
  }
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

  // The header waits for the first rows, so that data which is refused at once prints nothing.
  std::string pending = prediction_header(predictor.encoding());
  const auto flush = [&] {
    if (file) {
      file->write(pending);
    } else {
      console.print(pending);
    }
    pending.clear();
  };
  predictor.read(query.data, /*with_targets=*/false, console, [&](const Examples& chunk) {
    pending += predict_chunk(predictor, chunk, query);
    flush();
  });
  flush();
  if (file) file->commit();
}

}  // namespace dubito
