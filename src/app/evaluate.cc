#include "app/calibrating.h"
#include "app/commands.h"
#include "app/describe.h"
#include "app/examination.h"
#include "app/paths.h"
#include "app/trial_text.h"
#include "core/fail.h"
#include "report/report.h"

namespace dubito {
namespace {

Report report_on(const EvaluateCommand& command, const Predictor& predictor, const Trial& trial) {
  const PosteriorContents& contents = PosteriorContents::of(predictor.posterior());
  const Encoding& encoding = predictor.encoding();
  Report report{.title = "Evaluation of " + short_name(command.query.model),
                .facts = {{"Data", short_name(command.query.data.path)},
                          {"Task", describe_task(encoding)},
                          {"Network", contents.record.network},
                          {"Draws", std::to_string(contents.draw_count(predictor.draws()))}},
                .classes = encoding.classes,
                .targets = encoding.target_names(),
                .level = command.query.level,
                .contenders = {{contents.record.method, {trial}}}};
  if (contents.calibration)
    report.facts.emplace_back("Calibration", describe_calibration(contents));
  if (!command.stress.ood.empty()) {
    report.facts.emplace_back("Out-of-distribution data", short_name(command.stress.ood));
  }
  return report;
}

}  // namespace

void run(const EvaluateCommand& command, const Console& console) {
  const Query& query = command.query;
  const Predictor predictor = Predictor::open(query);
  check_stress(command.stress, predictor.encoding());
  if (query.data.path == "-" && command.stress.ood == "-") {
    fail("DATA and --ood cannot both be standard input.");
  }
  const bool reports = !command.report.empty();
  require_bins_flag(command.bins);
  if (reports) require_output(command.report, {query.model, query.data.path, command.stress.ood});

  const Trial trial =
      examine(predictor, predictor.chunks(query.data, /*with_targets=*/true, console),
              {query.level, command.bins, command.stress, reports}, console);
  const std::vector<std::string> targets = predictor.encoding().target_names();
  console.print(command.json ? trial_json(trial, targets)
                             : trial_text(trial, targets, query.level));
  if (reports) write_file(command.report, html_page(report_on(command, predictor, trial)));
}

}  // namespace dubito
