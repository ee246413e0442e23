#include "app/evaluate/calibrate.h"

#include "app/command_files.h"
#include "app/commands.h"
#include "app/evaluate/calibrating.h"
#include "app/held_results.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/text.h"
#include "criticism/calibrator.h"

namespace dubito {
namespace {

[[noreturn]] void fail_as_fitted(Index matched, Index rows) {
  fail(
      "the model was fitted on {}, so they would make it overconfident. Calibrate on others, or "
      "fit with --holdout.",
      matched == rows ? "these very rows" : fmt::format("{} of these {} rows", matched, rows));
}

/// Where new rows often match by chance, leaving the matches out would bias the rest, so all stay.
Chunks without_fitted(Chunks all, const FittedRows& fitted, const Console& console) {
  return [all = std::move(all), &fitted, &console](const UseChunk& use) {
    const bool leaves_out = fitted.ties_are_rare();
    Index rows = 0;
    Index matched = 0;
    all([&](const Examples& chunk) {
      const std::vector<Index> fresh = unfitted_rows(chunk, fitted);
      rows += chunk.rows();
      matched += chunk.rows() - std::ssize(fresh);
      if (!leaves_out) return use(chunk);
      if (!fresh.empty()) use(chunk.pick(fresh));
    });
    if (leaves_out ? 2 * matched > rows : fitted.exceeds_chance(matched, rows)) {
      fail_as_fitted(matched, rows);
    }
    if (!leaves_out || matched == 0) return;
    console.warn(fmt::format("left out {} that the model was fitted on.", counted(matched, "row")));
  };
}

}  // namespace

Posterior calibrate_afresh(const Predictor& predictor, const DataSource& data, bool by_class,
                           const Console& console) {
  if (by_class) require_classes(predictor.encoding());
  const Predictor raw(with_calibration(predictor.posterior(), std::nullopt), predictor.draws());
  Chunks rows = raw.chunks(data, /*with_targets=*/true, console);
  if (const auto& fitted = PosteriorContents::of(raw.posterior()).fitted_rows) {
    rows = without_fitted(std::move(rows), *fitted, console);
  }
  Posterior posterior = calibrate_on(raw, rows, by_class, console);
  // The whole set is known even where every row ties, and to a model that keeps no hashes.
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  if (contents.calibration->fingerprint == contents.record.fingerprint) {
    fail_as_fitted(contents.calibration->rows, contents.calibration->rows);
  }
  return posterior;
}

void run(const CalibrateCommand& command, const Console& console) {
  const DataSource& data = command.query.data;
  const Predictor opened = Predictor::open(command.query);
  require_model_name(command.output);
  require_usable({.inputs = {{"DATA", data.path}},
                  .outputs = {{"-o", command.output}},
                  .updated = {"MODEL", command.query.model},
                  .prints = !console.quiet});
  if (has_parts(data) && !data.part) {
    fail(
        "{} has a training part, which a model has seen, and a test part, which calibration would "
        "spoil. Fit with --holdout 0.1 instead, or choose one with --part.",
        printable(data.path.string()));
  }

  HeldResults results(console);
  calibrate_afresh(opened, data, command.by_class, results.console()).save(command.output);
  results.print();
  console.remark(fmt::format("Saved {}.", printable(command.output.string())));
}

}  // namespace dubito
