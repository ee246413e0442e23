#include "app/evaluate/subgroup_text.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "app/describe.h"
#include "app/evaluate/trial_text.h"
#include "core/text.h"
#include "criticism/subgroups.h"

namespace dubito {
namespace {

using OrderedJson = nlohmann::ordered_json;
using Names = std::vector<std::string>;
using Lines = std::vector<Names>;

std::string name_in(const Names& names, Index index) {
  return index < std::ssize(names) ? names[index] : std::to_string(index);
}

/// A classifier has no coverage without conformal sets, and its lines then lose that last column.
std::string with_coverage_if_any(Lines lines, const std::vector<Subgroup>& groups) {
  if (std::isnan(groups.front().coverage)) {
    for (Names& line : lines) line.pop_back();
  }
  return '\n' + aligned(lines);
}

std::string class_lines(const std::vector<Subgroup>& all, const Names& classes) {
  if (all.empty()) return "";
  const std::vector<Subgroup> shown = worst_classes(all);
  Lines lines{{shown.size() == all.size()
                   ? "true class"
                   : fmt::format("worst {} of {} classes", shown.size(), all.size()),
               "rows", "accuracy", "coverage"}};
  for (const Subgroup& group : shown) {
    lines.push_back({in_quotes(name_in(classes, group.index)), std::to_string(group.rows),
                     four_digits(group.actual), four_digits(group.coverage)});
  }
  return with_coverage_if_any(std::move(lines), all);
}

std::string tenth_lines(const std::vector<Subgroup>& tenths, const std::string& of_what) {
  Lines lines{{"tenth of " + of_what, "rows", "mean prediction", "mean actual", "coverage"}};
  for (const Subgroup& tenth : tenths) {
    lines.push_back({std::to_string(tenth.index + 1), std::to_string(tenth.rows),
                     four_digits(tenth.prediction), four_digits(tenth.actual),
                     four_digits(tenth.coverage)});
  }
  return with_coverage_if_any(std::move(lines), tenths);
}

std::string threshold_lines(const std::vector<OperatingPoint>& points, const std::string& of_what) {
  if (points.empty()) return "";
  Lines lines{{"threshold of " + of_what, "flagged", "precision", "recall", "false positive rate"}};
  for (const auto& [threshold, flagged, precision, recall, false_positive_rate] : points) {
    lines.push_back({fmt::format("{:g}", threshold), four_digits(flagged), four_digits(precision),
                     four_digits(recall), four_digits(false_positive_rate)});
  }
  return '\n' + aligned(lines);
}

OrderedJson with_coverage_if_any(OrderedJson json, const Subgroup& group) {
  if (!std::isnan(group.coverage)) json["coverage"] = group.coverage;
  return json;
}

OrderedJson tenths_json(const std::vector<Subgroup>& tenths) {
  OrderedJson json = OrderedJson::array();
  for (const Subgroup& tenth : tenths) {
    const OrderedJson entry{{"tenth", tenth.index + 1},
                            {"rows", tenth.rows},
                            {"mean_prediction", tenth.prediction},
                            {"mean_actual", tenth.actual}};
    json.push_back(with_coverage_if_any(entry, tenth));
  }
  return json;
}

}  // namespace

std::string subgroup_text(const Assessment& assessment, const Names& targets,
                          const Names& classes) {
  const auto predicted = [&](Index target) -> std::string {
    if (!assessment.thresholds.empty()) return fmt::format("p({})", in_quotes(name_in(classes, 1)));
    if (!assessment.classes.empty()) return "confidence";
    return assessment.tenths.size() > 1 ? in_quotes(name_in(targets, target)) : "the prediction";
  };
  std::string text = class_lines(assessment.classes, classes);
  for (Index target = 0; target < std::ssize(assessment.tenths); ++target) {
    text += tenth_lines(assessment.tenths[target], predicted(target));
  }
  return text + threshold_lines(assessment.thresholds, predicted(0));
}

void add_subgroups(OrderedJson& json, const Assessment& assessment, const Names& targets,
                   const Names& classes) {
  for (const Subgroup& group : assessment.classes) {
    const OrderedJson entry{
        {"class", name_in(classes, group.index)}, {"rows", group.rows}, {"accuracy", group.actual}};
    json["coverage_by_class"].push_back(with_coverage_if_any(entry, group));
  }
  for (Index target = 0; target < std::ssize(assessment.tenths); ++target) {
    OrderedJson& owner =
        assessment.tenths.size() > 1 ? json["targets"][name_in(targets, target)] : json;
    owner["coverage_by_tenth"] = tenths_json(assessment.tenths[target]);
  }
  if (!assessment.thresholds.empty()) json["positive_class"] = name_in(classes, 1);
  for (const OperatingPoint& point : assessment.thresholds) {
    json["thresholds"].push_back({{"threshold", point.threshold},
                                  {"flagged", point.flagged},
                                  {"precision", point.precision},
                                  {"recall", point.recall},
                                  {"false_positive_rate", point.false_positive_rate}});
  }
}

}  // namespace dubito
