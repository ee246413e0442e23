#include "app/calibrate.h"

#include "app/calibrating.h"
#include "app/commands.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/text.h"
#include "criticism/calibrator.h"

namespace dubito {

Posterior calibrate_afresh(const Predictor& predictor, const DataSource& data, bool by_class,
                           const Console& console) {
  if (by_class) require_classes(predictor.encoding());
  const Predictor raw(with_calibration(predictor.posterior(), std::nullopt), predictor.draws());
  Posterior posterior =
      calibrate_on(raw, raw.chunks(data, /*with_targets=*/true, console), by_class, console);
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  if (contents.calibration->fingerprint == contents.record.fingerprint) {
    fail(
        "the model was fitted on these very rows, so they would make it overconfident. Calibrate "
        "on others, or fit with --holdout.");
  }
  return posterior;
}

void run(const CalibrateCommand& command, const Console& console) {
  const DataSource& data = command.query.data;
  const Predictor opened = Predictor::open(command.query);
  require_model_output(command.output, data.path);
  if (has_parts(data) && !data.part) {
    fail(
        "{} has a training part, which a model has seen, and a test part, which calibration would "
        "spoil. Fit with --holdout 0.1 instead, or choose one with --part.",
        printable(data.path.string()));
  }

  calibrate_afresh(opened, data, command.by_class, console).save(command.output);
  console.remark(fmt::format("Saved {}.", printable(command.output.string())));
}

}  // namespace dubito
