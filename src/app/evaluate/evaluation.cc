#include "app/evaluate/evaluation.h"

#include <algorithm>

#include "app/evaluate/calibrating.h"
#include "app/evaluate/report_extras.h"
#include "app/evaluate/shifted_rows.h"
#include "core/fail.h"
#include "core/text.h"
#include "criticism/scorecard.h"

namespace dubito {
namespace {

/// Scores kept rows under each severity of a shift. Every severity scales the same noise.
class ShiftedRows {
 public:
  ShiftedRows(const Predictor& predictor, const std::vector<Examples>& chunks,
              const ScoringOptions& options)
      : predictor_(predictor),
        chunks_(chunks),
        options_(options),
        key_(Key(predictor.draws().seed).with("shift")),
        range_(shows_images() ? pixel_range(inputs_of(chunks)) : PixelRange{}) {}

  [[nodiscard]] Scores score(Shift shift, double severity, const Console& console) const {
    Scorecard scorecard(options_);
    for (Examples chunk : chunks_) {
      console.throw_if_interrupted();
      chunk.inputs = shifted_inputs(chunk.inputs, predictor_.encoding(), range_, shift, severity,
                                    key_, scorecard.rows());
      const auto [predictive, observed, weights] = predictor_.score(chunk);
      scorecard.add(predictive, observed, weights);
    }
    return scorecard.means();
  }

 private:
  [[nodiscard]] bool shows_images() const {
    return predictor_.encoding().kind == Encoding::Kind::images;
  }

  const Predictor& predictor_;
  const std::vector<Examples>& chunks_;
  ScoringOptions options_;
  Key key_;
  PixelRange range_;
};

void add_foreign_rows(Scorecard& scorecard, const Predictor& predictor, const DataSource& source,
                      const Console& console) {
  Index rows = 0;
  predictor.chunks(source, /*with_targets=*/false, console)([&](const Examples& chunk) {
    scorecard.add_foreign(predictor.predict(chunk));
    rows += chunk.rows();
  });
  if (rows == 0) fail("--ood: {} has no rows.", printable(source.path.string()));
}

/// What is known of the scored rows, to tell whether the model has seen them.
struct ScoredRows {
  std::uint64_t fingerprint = 0;
  Index count = 0;
  Index matched = 0;  ///< With fitted ones.

  void add(const Examples& chunk, const std::optional<FittedRows>& fitted) {
    for (Index row = 0; row < chunk.rows(); ++row) {
      const std::uint64_t own = chunk.fingerprint(row);
      fingerprint += own;
      if (fitted && fitted->contains(own)) ++matched;
    }
    count += chunk.rows();
  }
};

std::vector<std::string> scoring_warnings(const Predictor& predictor, const ScoredRows& rows,
                                          double level) {
  std::vector<std::string> warnings = conformal_warnings(predictor, level);
  const Calibration* calibration = predictor.calibration();
  const PosteriorContents& contents = PosteriorContents::of(predictor.posterior());
  const bool fitted = rows.fingerprint == contents.record.fingerprint;
  if (fitted || (calibration != nullptr && rows.fingerprint == calibration->fingerprint)) {
    warnings.push_back(
        fmt::format("the model was {} on these very rows, so they flatter it. Score it on others.",
                    fitted ? "fitted" : "calibrated"));
  } else if (contents.fitted_rows &&
             contents.fitted_rows->exceeds_chance(rows.matched, rows.count)) {
    warnings.push_back(fmt::format(
        "the model was fitted on {} of these {} rows, so they flatter it. Score it on others.",
        rows.matched, rows.count));
  }
  return warnings;
}

}  // namespace

void check_stress(const RobustnessChecks& stress, const Encoding& encoding) {
  if (!stress.shifts.empty() &&
      (encoding.has_positions() || encoding.kind == Encoding::Kind::arrays))
    fail("--shift is not for named arrays, nor for a class at each token or pixel.");
  for (const Shift shift : stress.shifts) check_shift(shift, encoding);
}

Trial examine(const Predictor& predictor, const Chunks& rows, const EvaluationOptions& evaluation,
              const Console& console) {
  const Encoding& encoding = predictor.encoding();
  const RobustnessChecks& stress = evaluation.stress;
  const ScoringOptions options{.level = evaluation.level,
                               .bins = evaluation.bins,
                               .threads = predictor.draws().threads,
                               .calibration = predictor.calibration()};
  const bool shows_images = evaluation.for_report && encoding.kind == Encoding::Kind::images &&
                            encoding.classifies() && !encoding.has_many_classes();

  Scorecard scorecard(options);
  if (!stress.ood.empty()) {
    add_foreign_rows(scorecard, predictor, evaluation.ood.value_or(DataSource{stress.ood}),
                     console);
  }
  std::vector<Examples> kept;
  ScoredRows scored;
  rows([&](const Examples& chunk) {
    const auto [predictive, observed, weights] = predictor.score(chunk);
    scorecard.add(predictive, observed, weights);
    scored.add(chunk, PosteriorContents::of(predictor.posterior()).fitted_rows);
    if (shows_images || !stress.shifts.empty()) kept.push_back(chunk);
  });
  if (scorecard.rows() == 0) {
    fail("no row has a value of {}, so there is nothing to score.",
         quoted_list(encoding.target_names()));
  }

  Trial trial{.warnings = predictor.posterior().warnings(), .clean = scorecard.assess()};
  for (const std::string& warning : scoring_warnings(predictor, scored, evaluation.level)) {
    trial.warnings.push_back(warning);
    console.warn(warning);
  }
  if (shows_images) add_image_cases(trial.clean, scorecard.class_rows(), kept);
  if (evaluation.for_report) trial.weights = weight_histograms(predictor.posterior());

  const ShiftedRows shifted(predictor, kept, options);
  for (const Shift shift : stress.shifts) {
    const std::vector<double> levels = severities(shift);
    console.note(fmt::format("Scoring {} levels of {}.", levels.size(), word_for(shift)));
    for (const double severity : levels) {
      trial.shifted.push_back(
          {word_for(shift), severity,
           severity == 0 ? scorecard.means() : shifted.score(shift, severity, console)});
    }
  }
  return trial;
}

}  // namespace dubito
