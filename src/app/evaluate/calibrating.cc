#include "app/evaluate/calibrating.h"

#include <fmt/ranges.h>

#include "core/fail.h"
#include "core/text.h"
#include "criticism/calibrator.h"
#include "ops/special_functions.h"
#include "posterior/conformal.h"
#include "posterior/evaluate.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

std::vector<std::string> few_rows_warnings(const Calibration& calibration, const Encoding& encoding,
                                           double level) {
  const Index needed = conformal_rows_needed(level);
  const std::string rule =
      fmt::format("a level of {:g} takes {}", level, counted(needed, "held-out row"));
  if (!calibration.by_class && calibration.rows < needed) {
    return {fmt::format(
        "{}, and there were {}, so {}. Calibrate on more, or lower --level.", rule,
        calibration.rows,
        encoding.classifies() ? "every set holds every class" : "every interval is infinite")};
  }
  std::vector<std::string> rare;
  const auto& split = calibration.by_class ? calibration.scores : calibration.class_scores;
  for (std::size_t k = 0; k < split.size(); ++k) {
    if (std::ssize(split[k]) < needed) rare.push_back(encoding.classes.at(k));
  }
  if (rare.empty()) return {};
  if (!calibration.by_class) {
    return {
        fmt::format("{} of each class, so the sets may miss those that had fewer more often: {}.",
                    rule, quoted_list(rare))};
  }
  return {fmt::format("{} of each class, so every set holds those that had fewer: {}.", rule,
                      quoted_list(rare))};
}

/// The last stretch of time, or a few units, are one draw of what the future holds however many
/// rows they have. They can show that the model is too sure, but not that it doubts too much.
void keep_own_doubt(Calibration& calibration, bool classifies) {
  for (std::size_t k = 0; k < calibration.factors.size(); ++k) {
    const double factor =
        std::exchange(calibration.factors[k], std::max(calibration.factors[k], 1.0));
    if (classifies) return;
    std::vector<double>& scores = calibration.scores[k];
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double level = static_cast<double>(i + 1) / static_cast<double>(scores.size() + 1);
      scores[i] =
          std::max(scores[i] * factor, normal_quantile((1 + level) / 2)) / calibration.factors[k];
    }
  }
}

}  // namespace

void require_classes(const Encoding& encoding) {
  if (!encoding.classifies()) fail("--by-class is for classification, but this is a regression.");
}

Posterior calibrate_on(const Predictor& predictor, const Chunks& rows, bool by_class,
                       const Console& console) {
  const Encoding& encoding = predictor.encoding();
  Calibrator calibrator(by_class);
  std::uint64_t fingerprint = 0;
  rows([&](const Examples& chunk) {
    const ScoredChunk scored = predictor.score(chunk);
    calibrator.add(scored.predictive, scored.observed);
    fingerprint += chunk.fingerprint();
  });
  if (calibrator.rows() == 0) {
    fail("no row has a value of {}, so there is nothing to calibrate on.",
         quoted_list(encoding.target_names()));
  }
  Calibration calibration = calibrator.finish();
  calibration.fingerprint = fingerprint;
  if (!encoding.time.empty() || !encoding.units.keys.empty())
    keep_own_doubt(calibration, encoding.classifies());
  for (const std::string& warning : few_rows_warnings(calibration, encoding, Query{}.level)) {
    console.warn(warning);
  }
  Posterior posterior = with_calibration(predictor.posterior(), std::move(calibration));
  console.remark(
      fmt::format("Calibration: {}.", describe_calibration(PosteriorContents::of(posterior))));
  return posterior;
}

std::string describe_calibration(const PosteriorContents& contents) {
  const Calibration& calibration = *contents.calibration;
  const bool classifies = predicts_classes(contents.outcome->family);
  return fmt::format("{} {:#.3g} and conformal {}{}, from {}",
                     classifies ? "temperature" : "stretch", fmt::join(calibration.factors, ", "),
                     classifies ? "sets" : "intervals", calibration.by_class ? " by class" : "",
                     counted(calibration.rows, "held-out row"));
}

std::vector<std::string> conformal_warnings(const Predictor& predictor, double level) {
  const Calibration* calibration = predictor.calibration();
  if (calibration == nullptr) return {};
  std::vector<std::string> warnings = few_rows_warnings(*calibration, predictor.encoding(), level);
  const Index draws = count_draws(predictor.posterior(), predictor.draws());
  if (draws != calibration->draws) {
    warnings.push_back(
        fmt::format("the model was calibrated with {}, and its guarantee may not hold with {}.",
                    counted(calibration->draws, "draw"), draws));
  }
  return warnings;
}

}  // namespace dubito
