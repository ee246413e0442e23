#include "report/monitor_report.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.h"
#include "encoding/cells.h"
#include "report/numbers.h"
#include "report/page.h"

namespace dubito {
namespace {

using Subject = WatchedChange::Subject;

Finding drift_finding(const MonitorReport& report) {
  const std::vector<WatchedChange>& changes = report.found.changes;
  if (!report.found.drifted) {
    return {Tone::good, "No drift was found.",
            fmt::format("The test had {} to go by.", counted(report.found.rows, "row"))};
  }
  std::vector<std::string> subjects;
  for (const WatchedChange& watched : changes) {
    if (watched.drifted) subjects.push_back(subject_of(report, watched));
  }
  constexpr Index most_listed = 5;
  if (const Index more = std::ssize(subjects) - most_listed; more > 0) {
    subjects.resize(most_listed);
    subjects.push_back(fmt::format("and {} more", more));
  }
  return {Tone::bad, "The rows have drifted.",
          fmt::format("It shows in {}.", fmt::join(subjects, ", "))};
}

Section novelty_section(const Monitoring& found) {
  const double width = 1 / static_cast<double>(found.novelty_shares.size());
  Series bars{.mark = Mark::bars, .pen = nth_pen(0), .bin_width = width};
  for (const double share : found.novelty_shares)
    bars.data.push_back({(static_cast<double>(bars.data.size()) + 0.5) * width, share});
  const Panel panel{.x = {.label = "Novelty", .range = {0, 1}, .fixed = true},
                    .y = {.label = "Share of the rows", .range = {0, 2 * width}, .percent = true},
                    .series = {bars},
                    .horizontal = ReferenceLine{width, "as in training"}};
  return {"Novelty",
          "A row's novelty is the share of training rows that are less unusual. Rows like those of "
          "training give level bars, and strange ones pile up at the right.",
          {.name = "novelty", .title = "Histogram of novelty", .panels = {panel}}};
}

Section changes_section(const MonitorReport& report) {
  constexpr std::size_t most_rows = 40;
  Grid grid{.header = {"Of", "Rows that are", "In training", "Now", "Drifted"}};
  for (const WatchedChange& watched : report.found.changes) {
    if (grid.rows.size() == most_rows) break;
    grid.rows.push_back({.heading = {subject_of(report, watched)},
                         .cells = {{part_of(report, watched)},
                                   {percent(watched.change.before)},
                                   {percent(watched.change.now)},
                                   {watched.drifted ? "yes" : "no"}}});
  }
  return {.title = "What changed",
          .guide =
              "Each line gives the range or category whose share of the rows changed most "
              "surely. It has drifted if the change is both beyond chance and large.",
          .tables = {grid}};
}

}  // namespace

std::string subject_of(const MonitorReport& report, const WatchedChange& watched) {
  if (watched.subject == Subject::novelty) return "novelty";
  if (watched.subject == Subject::column) return in_quotes(watched.change.name);
  return report.encoding.targets.size() == 1
             ? "the predictions"
             : "the predictions of " + in_quotes(watched.change.name);
}

std::string part_of(const MonitorReport& report, const WatchedChange& watched) {
  using Part = ProfileChange::Part;
  const ProfileChange& change = watched.change;
  const ColumnEncoding* column =
      watched.subject == Subject::column ? &report.encoding.columns.at(watched.position) : nullptr;
  if (change.part == Part::missing) return "missing";
  if (change.part == Part::other_levels) return "rare or new";
  if (change.part == Part::above) {
    const bool is_time = column != nullptr && column->format == ColumnEncoding::Format::time;
    return "above " + (is_time ? value_text(change.edge, column->format) : rounded(change.edge));
  }
  const auto& names = column != nullptr ? column->categories : report.encoding.classes;
  const bool is_named = change.edge >= 0 && change.edge < static_cast<double>(names.size());
  return is_named ? in_quotes(names[static_cast<std::size_t>(change.edge)]) : "unknown";
}

std::vector<Finding> findings(const MonitorReport& report) {
  const Monitoring& found = report.found;
  const bool classifies = report.encoding.classifies();
  const auto text = [&](double value) { return classifies ? percent(value) : rounded(value); };
  const bool many_are_novel = found.novel_share.lower > 3 * (1 - novel_level);
  return {drift_finding(report),
          {Tone::neutral,
           fmt::format("Expect an {} of {}.", classifies ? "accuracy" : "RMSE",
                       text(found.expected.value)),
           fmt::format("Its {} interval is {} to {}. Only labels can show that the target now "
                       "follows other rules.",
                       exact_percent(report.level), text(found.expected.lower),
                       text(found.expected.upper))},
          {many_are_novel ? Tone::doubtful : Tone::good,
           fmt::format("{} of the rows are novel.", percent(found.novel_share.value)),
           fmt::format("About {} would be, if they were like those of training.",
                       percent(1 - novel_level, 0))}};
}

std::string html_page(const MonitorReport& report) {
  return html_page(Page{report.title,
                        report.facts,
                        findings(report),
                        {changes_section(report), novelty_section(report.found)}});
}

}  // namespace dubito
