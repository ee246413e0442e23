#include "app/calibrating.h"
#include "app/commands.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/text.h"
#include "criticism/calibrator.h"

namespace dubito {

void run(const CalibrateCommand& command, const Console& console) {
  const DataSource& data = command.query.data;
  const Predictor opened = Predictor::open(command.query);
  if (command.by_class) require_classes(opened.encoding());
  require_model_output(command.output, data.path);
  if (format_of(data) == Format::folder && !data.part) {
    fail(
        "{} has a training part, which a model has seen, and a test part, which calibration would "
        "spoil. Fit with --holdout 0.1 instead, or choose one with --part.",
        printable(data.path.string()));
  }

  const Predictor raw(with_calibration(opened.posterior(), std::nullopt), opened.draws());
  const Posterior posterior = calibrate_on(raw, raw.chunks(data, /*with_targets=*/true, console),
                                           command.by_class, console);
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  if (contents.calibration->fingerprint == contents.record.fingerprint) {
    fail(
        "the model was fitted on these very rows, so they would make it overconfident. Calibrate "
        "on others, or fit with --holdout.");
  }
  posterior.save(command.output);
  console.remark(fmt::format("Saved {}.", printable(command.output.string())));
}

}  // namespace dubito
