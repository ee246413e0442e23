#include "report/findings/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "report/markup.h"
#include "report/quantities.h"

namespace dubito {
namespace {

/// A message that may hold a user's text, as a sentence of bounded length.
std::string sentence(std::string_view message) {
  const std::string text = shortened(trimmed(message), 200);
  return text.ends_with('.') || text.ends_with("…") ? text : text + '.';
}

/// Trials repeat their warnings with other figures, so only the first trial's are shown.
void add_troubles(const MethodTrials& contender, const std::string& subject,
                  std::vector<Finding>& found) {
  const auto share = [&](Index count) {
    const Index all = std::ssize(contender.trials);
    return all == 1 ? "" : fmt::format(" in {} of {}", count, counted(all, "fit"));
  };
  const auto failed = [](const Trial& trial) { return !failure_of(trial).empty(); };
  const auto warned = [&](const Trial& trial) { return !failed(trial) && !trial.warnings.empty(); };

  if (const Index count = std::ranges::count_if(contender.trials, failed)) {
    found.push_back({Tone::bad, fmt::format("{} failed{}.", subject, share(count)),
                     sentence(failure_of(*std::ranges::find_if(contender.trials, failed)))});
  }
  if (const Index count = std::ranges::count_if(contender.trials, warned)) {
    Finding finding{Tone::doubtful, fmt::format("{} gave a warning{}.", subject, share(count))};
    for (const std::string& warning : std::ranges::find_if(contender.trials, warned)->warnings) {
      if (!finding.evidence.empty()) finding.evidence += ' ';
      finding.evidence += sentence(heading(warning));
    }
    found.push_back(finding);
  }
}

}  // namespace

std::vector<Finding> findings(const Report& report) {
  const std::vector<MethodSummary> ranking = ranked(summarise(report));
  std::vector<Finding> found;
  if (ranking.empty()) {
    found.push_back({Tone::bad, "There is no model to judge."});
  } else if (is_comparison(report)) {
    found = choice_findings(report, ranking);
  } else {
    found = model_findings(report, ranking[0], "The model");
  }
  for (const MethodTrials& contender : report.contenders) {
    const bool is_alone = !is_comparison(report) && contender.trials.size() == 1;
    add_troubles(contender, is_alone ? "The fit" : display_name(contender), found);
  }
  return found;
}

std::vector<std::string> verdict(const Report& report) {
  std::vector<std::string> sentences;
  for (const Finding& finding : findings(report)) {
    sentences.push_back(finding.claim + (finding.evidence.empty() ? "" : " ") + finding.evidence);
  }
  return sentences;
}

}  // namespace dubito
