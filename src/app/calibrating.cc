#include "app/calibrating.h"

#include <fmt/format.h>

#include "core/fail.h"
#include "core/text.h"
#include "criticism/calibrator.h"
#include "posterior/conformal.h"

namespace dubito {
namespace {

void warn_of_few_rows(const Calibration& calibration, const Encoding& encoding, double level,
                      const Console& console) {
  const Index needed = conformal_rows_needed(level);
  const std::string rule =
      fmt::format("a level of {:g} takes {}", level, counted(needed, "held-out row"));
  if (!calibration.by_class) {
    if (calibration.rows >= needed) return;
    console.warn(fmt::format(
        "{}, and there were {}, so {}. Calibrate on more, or lower --level.", rule,
        calibration.rows,
        encoding.classifies() ? "every set holds every class" : "every interval is infinite"));
    return;
  }
  std::vector<std::string> rare;
  for (std::size_t k = 0; k < encoding.classes.size(); ++k) {
    if (std::ssize(calibration.scores[k]) < needed) rare.push_back(encoding.classes[k]);
  }
  if (rare.empty()) return;
  console.warn(fmt::format("{} of each class, so every set holds those that had fewer: {}.", rule,
                           quoted_list(rare)));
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
    calibrator.add(predictor.predict(chunk), chunk.observed(encoding));
    fingerprint += chunk.fingerprint();
  });
  if (calibrator.rows() == 0) {
    fail("no row has a value of {}, so there is nothing to calibrate on.",
         quoted_list(encoding.target_names()));
  }
  Calibration calibration = calibrator.finish();
  calibration.fingerprint = fingerprint;
  warn_of_few_rows(calibration, encoding, Query{}.level, console);
  Posterior posterior = with_calibration(predictor.posterior(), std::move(calibration));
  console.remark(
      fmt::format("Calibration: {}.", describe_calibration(PosteriorContents::of(posterior))));
  return posterior;
}

std::string describe_calibration(const PosteriorContents& contents) {
  const Calibration& calibration = *contents.calibration;
  const bool classifies = contents.outcome->family == "categorical";
  return fmt::format("{} {:#.3g} and conformal {}{}, from {}",
                     classifies ? "temperature" : "stretch", fmt::join(calibration.factors, ", "),
                     classifies ? "sets" : "intervals", calibration.by_class ? " by class" : "",
                     counted(calibration.rows, "held-out row"));
}

void warn_of_conformal_limits(const Predictor& predictor, double level, const Console& console) {
  const Calibration* calibration = predictor.calibration();
  if (calibration == nullptr) return;
  warn_of_few_rows(*calibration, predictor.encoding(), level, console);
  const Index draws = PosteriorContents::of(predictor.posterior()).draw_count(predictor.draws());
  if (draws == calibration->draws) return;
  console.warn(
      fmt::format("the model was calibrated with {}, and its guarantee may not hold with {}.",
                  counted(calibration->draws, "draw"), draws));
}

}  // namespace dubito
