#include "app/monitor/monitor.h"

#include <nlohmann/json.hpp>

#include "app/command_files.h"
#include "app/describe.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/io/files.h"
#include "core/text.h"

namespace dubito {

MonitorReport monitor_report(const Predictor& predictor, const Query& query,
                             const Console& console) {
  require_level_flag(query.level);
  require_one_class(predictor.encoding(), "monitor");
  const PosteriorContents& contents = PosteriorContents::of(predictor.posterior());
  if (!contents.novelty) {
    fail(
        "the model keeps no record of which rows are ordinary. Fit it again with this dubito, on "
        "at least 10 rows and without --as-published.");
  }
  DriftMonitor monitor(contents, predictor.draws().threads);
  ChunkOptions options = predictor.chunk_options();
  options.with_cells = predictor.encoding().kind == Encoding::Kind::table;
  for_each_chunk(query.data, predictor.encoding(), options, console, [&](const Examples& chunk) {
    monitor.add(predictor.predict(chunk), chunk.cells);
  });
  if (monitor.rows() == 0) fail("{} has no rows.", printable(query.data.path.string()));
  return {.title = "Monitoring of " + short_name(query.model),
          .facts = {{"Data", short_name(query.data.path)},
                    {"Rows", std::to_string(monitor.rows())},
                    {"Task", describe_task(predictor.encoding())}},
          .encoding = predictor.encoding(),
          .level = query.level,
          .found = monitor.finish(query.level)};
}

std::string monitor_json(const MonitorReport& report) {
  const Monitoring& found = report.found;
  nlohmann::ordered_json json{{"rows", found.rows}, {"drifted", found.drifted}};
  const auto add = [&](const std::string& key, const Estimate& estimate) {
    json[key] = estimate.value;
    json[key + "_lower"] = estimate.lower;
    json[key + "_upper"] = estimate.upper;
  };
  add("novel_share", found.novel_share);
  add(report.encoding.classifies() ? "expected_accuracy" : "expected_rmse", found.expected);
  json["drifted_columns"] = nlohmann::ordered_json::array();
  for (const WatchedChange& watched : found.changes) {
    constexpr std::array subjects{"novelty", "prediction", "column"};
    const ProfileChange& change = watched.change;
    if (watched.drifted && watched.subject == WatchedChange::Subject::column)
      json["drifted_columns"].push_back(change.name);
    json["changes"].push_back({{"of", subjects.at(static_cast<std::size_t>(watched.subject))},
                               {"name", change.name},
                               {"part", part_of(report, watched)},
                               {"training_share", change.before},
                               {"share", change.now},
                               {"p_value", change.p_value},
                               {"drifted", watched.drifted}});
  }
  return json.dump(2, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string monitor_text(const MonitorReport& report) {
  std::string text;
  for (const Finding& finding : findings(report))
    text += fmt::format("{} {}\n", finding.claim, finding.evidence);
  if (!report.found.drifted) return text;
  std::vector<std::vector<std::string>> lines{{"of", "rows that are", "in training", "now"}};
  for (const WatchedChange& watched : report.found.changes) {
    if (!watched.drifted) break;
    lines.push_back({subject_of(report, watched), part_of(report, watched),
                     fmt::format("{:.1f}%", 100 * watched.change.before),
                     fmt::format("{:.1f}%", 100 * watched.change.now)});
  }
  return text + "Drift\n" + aligned(lines);
}

void run(const MonitorCommand& command, const Console& console) {
  const Query& query = command.query;
  const Predictor predictor = Predictor::open(query);
  require_usable({.inputs = {{"MODEL", query.model}, {"DATA", query.data.path}},
                  .outputs = {{"--report", command.report}}});
  const MonitorReport report = monitor_report(predictor, query, console);
  if (!command.report.empty()) write_file(command.report, html_page(report));
  console.print(command.json ? monitor_json(report) : monitor_text(report));
}

}  // namespace dubito
