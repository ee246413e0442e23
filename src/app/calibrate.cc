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
  const Index held_out = opened.calibration() == nullptr ? 0 : opened.calibration()->rows;
  const Index rows = contents.calibration->rows;
  if (rows == contents.record.rows || rows == contents.record.rows + held_out) {
    console.warn(
        "the data has just as many rows as fit read. If they are the same rows, the calibration "
        "is overconfident: use others, or fit with --holdout.");
  }
  posterior.save(command.output);
  console.remark(fmt::format("Saved {}.", printable(command.output.string())));
}

}  // namespace dubito
