#include "app/evaluate/program_report.h"

#include <algorithm>

#include "app/evaluate/calibrating.h"
#include "app/evaluate/report_extras.h"
#include "app/evaluate/trial_text.h"
#include "core/fail.h"
#include "core/shape.h"
#include "criticism/confront.h"
#include "criticism/scorecard.h"
#include "graph/node.h"
#include "posterior/contents.h"
#include "posterior/element_names.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

/// Takes out what judges how well a model tells its rows apart.
void drop_comparisons_of_rows(Assessment& assessment) {
  std::erase_if(assessment.scores, [](const Score& score) {
    return score.key.starts_with("baseline_") || score.key.starts_with("error_auroc_");
  });
  assessment.risk.clear();
  assessment.tenths.clear();
}

}  // namespace

Report program_report(const Posterior& posterior, const Data& data,
                      const EvaluateOptions& options) {
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  Scorecard scorecard({.level = options.level,
                       .bins = options.bins,
                       .threads = options.draws.threads,
                       .calibration = contents.calibration ? &*contents.calibration : nullptr});
  PredictedAndObserved all = confront(posterior, data, options.draws);
  const std::string& site = contents.outcome->site;
  const bool classifies = predicts_classes(all.predictive.family);
  const bool has_rows = data.at(site).shape() == all.observed.shape();
  if (classifies || (!has_rows && !contents.calibration)) all = by_element(all);
  const bool is_one_vector =
      all.predictive.family == "multivariate-normal" && !has_rows && all.observed.shape()[0] == 1;
  if (is_one_vector && !contents.calibration) all = each_given_earlier(all);
  const PredictedAndObserved known = known_rows(all);
  const auto& [predictive, observed] = known;
  if (observed.size() == 0)
    fail("no row has a value of \"{}\", so there is nothing to score.", site);
  scorecard.add(predictive, observed);
  Trial trial{.warnings = posterior.warnings(),
              .clean = scorecard.assess(),
              .weights = weight_histograms(posterior)};
  CensoringTally censoring;
  censoring.add(known);
  if (censoring.follows_outcomes()) {
    trial.warnings.emplace_back(
        "only the censored rows have bounds, so rmse, mae, bias, crps and coverage are biased. Go "
        "by "
        "nll and randomised_coverage, or give every row the bound at which it would have been "
        "censored.");
  }
  const bool rows_are_alike =
      has_rows && std::ranges::none_of(contents.outcome->parameters, [](const auto& entry) {
        return type_of(entry.second).per_row;
      });
  if (rows_are_alike || censoring.follows_outcomes()) drop_comparisons_of_rows(trial.clean);

  Report report{.title = "Evaluation of " + site,
                .facts = {{"Family", contents.outcome->family},
                          {"Draws", std::to_string(contents.draw_count(options.draws))}},
                .level = options.level,
                .contenders = {{contents.record.method, {std::move(trial)}}}};
  if (is_one_vector && !contents.calibration)
    report.facts.emplace_back("Each element", "is predicted from those before it");
  if (const Index missing = all.observed.shape()[0] - observed.shape()[0]; missing > 0)
    report.facts.emplace_back("Rows left out as missing", std::to_string(missing));
  if (contents.calibration)
    report.facts.emplace_back("Calibration", describe_calibration(contents));
  if (classifies) {
    for (Index k = 0, count = class_logits(predictive).shape().back(); k < count; ++k)
      report.classes.push_back(std::to_string(k));
  } else {
    report.targets =
        element_names(site, without_first_axis(observed.shape()), posterior.dimensions());
  }
  return report;
}

Evaluation evaluate_all(const Posterior& posterior, const Data& data,
                        const EvaluateOptions& options) {
  const Report report = program_report(posterior, data, options);
  const Trial& trial = report.contenders.front().trials.front();
  Evaluation evaluation{.verdict = verdict(report),
                        .text = trial_text(trial, report.targets, report.level, report.classes),
                        .html = html_page(report)};
  for (const auto& [key, value] : trial.clean.scores) evaluation.scores[key] = value;
  return evaluation;
}

}  // namespace dubito
