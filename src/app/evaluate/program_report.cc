#include "app/evaluate/program_report.h"

#include "app/evaluate/calibrating.h"
#include "app/evaluate/report_extras.h"
#include "app/evaluate/trial_text.h"
#include "core/fail.h"
#include "core/shape.h"
#include "criticism/confront.h"
#include "criticism/scorecard.h"
#include "posterior/contents.h"
#include "posterior/element_names.h"
#include "predictive/site_elements.h"

namespace dubito {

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
  const auto [predictive, observed] = known_rows(all);
  if (observed.size() == 0)
    fail("no row has a value of \"{}\", so there is nothing to score.", site);
  scorecard.add(predictive, observed);

  Report report{.title = "Evaluation of " + site,
                .facts = {{"Family", predictive.family},
                          {"Draws", std::to_string(contents.draw_count(options.draws))}},
                .level = options.level,
                .contenders = {{contents.record.method,
                                {{.warnings = posterior.warnings(),
                                  .clean = scorecard.assess(),
                                  .weights = weight_histograms(posterior)}}}}};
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
