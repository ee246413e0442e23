// Whether sets and intervals hold within each class and each tenth of the prediction.

#include <fmt/format.h>

#include "core/text.h"
#include "criticism/subgroups.h"
#include "report/findings/findings.h"
#include "report/markup.h"
#include "report/numbers.h"

namespace dubito {
namespace {

/// Names the worst of the groups, which `where` describes, and counts the others.
Shortfall shortfall_of(const std::vector<Subgroup>& groups, double level, const std::string& where,
                       const char* others) {
  const Subgroup& worst = groups.front();
  std::string evidence = fmt::format("Coverage is only {} on the {} {}.", percent(worst.coverage),
                                     counted(worst.rows, "row"), where);
  if (groups.size() > 1) {
    evidence += fmt::format(" It is too low in {} too.", counted(std::ssize(groups) - 1, others));
  }
  // Missing twice as often as promised is serious.
  return {1 - worst.coverage > 2 * (1 - level) ? Tone::bad : Tone::doubtful, evidence};
}

}  // namespace

std::optional<Shortfall> class_shortfall(const Report& report, const MethodSummary& summary) {
  const std::vector<Subgroup> classes = undercovered(summary.classes(), report.level);
  if (classes.empty()) return std::nullopt;
  return shortfall_of(classes, report.level,
                      fmt::format("of class \"{}\"", class_name(report, classes.front().index)),
                      "other class");
}

std::optional<Shortfall> tenth_shortfall(const Report& report, const MethodSummary& summary) {
  const std::size_t targets = summary.first().clean.tenths.size();
  for (std::size_t target = 0; target < targets; ++target) {
    const std::vector<Subgroup> tenths = undercovered(summary.tenths(target), report.level);
    if (tenths.empty()) continue;
    std::string where = fmt::format("in tenth {} of the prediction", tenths.front().index + 1);
    if (targets > 1) where += " of " + shortened(report.targets.at(target), 22);
    return shortfall_of(tenths, report.level, where + ", counting from the lowest", "other tenth");
  }
  return std::nullopt;
}

}  // namespace dubito
