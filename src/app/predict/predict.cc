#include <fmt/ranges.h>

#include <optional>

#include "app/command_files.h"
#include "app/commands.h"
#include "app/evaluate/calibrating.h"
#include "app/explain/shapley.h"
#include "app/predict/draws_file.h"
#include "app/predict/position_tables.h"
#include "app/predict/prediction_table.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "posterior/contents.h"
#include "predictive/row_blocks.h"

namespace dubito {
namespace {

ResultTable after_copies(ResultTable results, std::span<const Column> copied, Index first,
                         Index count) {
  ResultTable table = copied_columns(copied, first, count, results);
  std::ranges::move(results, std::back_inserter(table));
  return table;
}

std::vector<ResultTable> chunk_tables(const PredictionFormat& format, const Predictive& predictive,
                                      const Examples& chunk,
                                      const std::vector<double>& explanations, int threads) {
  return map_blocks(predictive, threads, [&](const Predictive& block, Index first, Index count) {
    const auto own = [&](const auto& all) {
      const Index width = std::ssize(all) / chunk.rows();
      return std::span(all).subspan(first * width, count * width);
    };
    return after_copies(
        prediction_table(format, {&block, own(chunk.outside_training), own(explanations)}),
        chunk.copied, first, count);
  });
}

/// A line for each label, token or pixel of each row.
ResultTable position_lines(const PredictionFormat& format, const Predictive* predictive,
                           const Examples& chunk) {
  std::vector<std::uint8_t> outside;
  for (const std::uint8_t flag : chunk.outside_training)
    outside.resize(outside.size() + element_count(format.encoding.label_shape), flag);
  return prediction_table(format, {predictive, outside});
}

ResultTable many_classes_table(ResultTable lines, const Encoding& encoding, const Examples& chunk,
                               Index first_row) {
  if (encoding.has_positions()) return with_places(std::move(lines), encoding, chunk, first_row);
  return after_copies(by_label(lines, encoding), chunk.copied, 0, chunk.rows());
}

ResultTable table_of_no_rows(const PredictionFormat& format,
                             const std::vector<std::string>& copied) {
  std::vector<Column> columns;
  for (const std::string& list : copied) {
    for (std::string& name : split(list, ',')) columns.emplace_back(std::move(name));
  }
  if (format.encoding.has_many_classes())
    return many_classes_table(prediction_table(format, {}), format.encoding, {.copied = columns},
                              0);
  return after_copies(prediction_table(format, {}), columns, 0, 0);
}

}  // namespace

void run(const PredictCommand& command, const Console& console) {
  const Query& query = command.query;
  const Predictor predictor = Predictor::open(query);
  command.tails.check(predictor.encoding().classifies());
  const Encoding& encoding = predictor.encoding();
  if (!command.maps.empty() && encoding.label_shape.size() != 2)
    fail("--maps is for a model that gives each pixel a class.");
  const bool writes_table = command.maps.empty() || !command.output.empty();
  const bool prints = command.output.empty() || command.output == "-";
  require_usable(
      {.inputs = {{"MODEL", query.model}, {"DATA", query.data.path}},
       .outputs = {{"-o", prints ? "" : command.output}, {"--save-draws", command.save_draws}},
       .folders = {{"--maps",
                    command.maps,
                    {"*-prediction.png", "*-entropy.png", "*-mutual_information.png"}}},
       .prints = prints});
  std::optional<Explainer> explainer;
  if (command.explain) explainer.emplace(predictor);
  ResultWriter writer(command.output, console);
  std::optional<DrawsWriter> draws;
  if (!command.save_draws.empty()) draws.emplace(command.save_draws);
  for (const std::string& warning : conformal_warnings(predictor, query.level))
    console.warn(warning);

  const PosteriorContents& contents = PosteriorContents::of(predictor.posterior());
  const PredictionFormat format{predictor.encoding(),
                                query.level,
                                predictor.calibration(),
                                command.tails,
                                contents.novelty.has_value(),
                                !contents.correlation.empty(),
                                explainer ? explainer->names() : std::vector<std::string>()};
  Index done = 0;
  const auto use = [&](const Examples& chunk) {
    const Predictive predictive = predictor.predict(chunk);
    if (draws) draws->add(predictive);
    const Index first_row = std::exchange(done, done + chunk.rows());
    if (encoding.has_many_classes()) {
      ResultTable lines = position_lines(format, &predictive, chunk);
      if (!command.maps.empty()) write_maps(lines, encoding, chunk, first_row, command.maps);
      if (writes_table)
        writer.add({many_classes_table(std::move(lines), encoding, chunk, first_row)},
                   query.draws.threads);
      return;
    }
    const std::vector<double> explanations =
        explainer ? explainer->explain(chunk, predictive, console) : std::vector<double>();
    writer.add(chunk_tables(format, predictive, chunk, explanations, query.draws.threads),
               query.draws.threads);
  };
  predictor.chunks(query.data, /*with_targets=*/false, console, command.copied)(use);
  if (writer.is_empty() && writes_table) writer.add({table_of_no_rows(format, command.copied)}, 1);
  if (draws) draws->commit();
  writer.commit();
}

}  // namespace dubito
