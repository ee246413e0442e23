#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "app/command_files.h"
#include "app/commands.h"
#include "app/evaluate/calibrating.h"
#include "app/predict/draws_file.h"
#include "app/predict/prediction_csv.h"
#include "core/io/files.h"
#include "core/text.h"
#include "posterior/contents.h"
#include "predictive/row_blocks.h"

namespace dubito {
namespace {

/// The copied columns come first. One that has the name of a result gets "input_" before it.
std::string header_line(const PredictionFormat& format, const std::vector<std::string>& copied) {
  const std::string results = prediction_header(format);
  const std::vector<std::string> taken = split(results, ',');
  std::string line;
  for (const std::string& name : copied) {
    line += csv_cell(std::ranges::count(taken, name) > 0 ? "input_" + name : name) + ',';
  }
  return line + results;
}

/// `lines` are those of the rows from `first` on.
std::string with_copies(std::string lines, const std::vector<Column>& copied, Index first) {
  if (copied.empty()) return lines;
  std::string text;
  for (std::string_view rest = lines; !rest.empty(); ++first) {
    for (const Column& column : copied) text += csv_cell(column[first]) + ',';
    const std::size_t length = rest.find('\n') + 1;
    text += rest.substr(0, length);
    rest.remove_prefix(length);
  }
  return text;
}

std::string chunk_lines(const PredictionFormat& format, const Predictive& predictive,
                        const Examples& chunk, int threads) {
  const auto lines_of = [&](const Predictive& block, Index first, Index count) {
    std::span<const std::uint8_t> outside_training = chunk.outside_training;
    if (!outside_training.empty()) outside_training = outside_training.subspan(first, count);
    return with_copies(prediction_lines(format, block, outside_training), chunk.copied, first);
  };
  std::string text;
  for (const std::string& lines : map_blocks(predictive, threads, lines_of)) text += lines;
  return text;
}

}  // namespace

void run(const PredictCommand& command, const Console& console) {
  const Query& query = command.query;
  const Predictor predictor = Predictor::open(query);
  command.tails.check(predictor.encoding().classifies());
  const bool prints = command.output.empty() || command.output == "-";
  require_usable(
      {.inputs = {{"MODEL", query.model}, {"DATA", query.data.path}},
       .outputs = {{"-o", prints ? "" : command.output}, {"--save-draws", command.save_draws}},
       .prints = prints});
  std::optional<AtomicFile> file;
  if (!prints) file.emplace(command.output);
  std::optional<DrawsWriter> draws;
  if (!command.save_draws.empty()) draws.emplace(command.save_draws);
  for (const std::string& warning : conformal_warnings(predictor, query.level))
    console.warn(warning);

  // The header waits for the first rows, so that data which is refused at once prints nothing.
  const PredictionFormat format{predictor.encoding(), query.level, predictor.calibration(),
                                command.tails,
                                PosteriorContents::of(predictor.posterior()).novelty.has_value()};
  bool has_header = false;
  const auto write = [&](const std::string& text) {
    if (file) {
      file->write(text);
    } else {
      console.print(text);
    }
  };
  const auto use = [&](const Examples& chunk) {
    const Predictive predictive = predictor.predict(chunk);
    if (draws) draws->add(predictive);
    const std::string lines = chunk_lines(format, predictive, chunk, query.draws.threads);
    if (!std::exchange(has_header, true)) {
      write(header_line(format, Table{.columns = chunk.copied}.names()));
    }
    write(lines);
  };
  predictor.chunks(query.data, /*with_targets=*/false, console, command.copied)(use);
  if (!has_header) {
    const std::string names = fmt::format("{}", fmt::join(command.copied, ","));
    write(header_line(format, names.empty() ? command.copied : split(names, ',')));
  }
  if (draws) draws->commit();
  if (file) file->commit();
}

}  // namespace dubito
