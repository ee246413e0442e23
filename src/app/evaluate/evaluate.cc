#include "app/evaluate/evaluate.h"

#include "app/command_files.h"
#include "app/commands.h"
#include "app/describe.h"
#include "app/evaluate/calibrating.h"
#include "app/evaluate/row_sample.h"
#include "app/evaluate/trial_text.h"
#include "app/explain/effects.h"
#include "app/explain/table_segments.h"
#include "app/paths.h"

namespace dubito {

Report evaluation_of(const Predictor& predictor, const Chunks& rows, const Query& query,
                     const EvaluationOptions& evaluation, const Console& console) {
  require_level_flag(evaluation.level);
  require_bins_flag(evaluation.bins);
  check_stress(evaluation.stress, predictor.encoding());
  std::optional<RowSample> sample;
  const auto sampled_rows = [&](const UseChunk& use) {
    rows([&](const Examples& chunk) {
      if (evaluation.for_report && !chunk.cells.empty() &&
          !predictor.encoding().has_many_classes()) {
        if (!sample) sample.emplace(predictor.encoding());
        sample->add(chunk);
      }
      use(chunk);
    });
  };
  const Trial trial = examine(predictor, sampled_rows, evaluation, console);

  const PosteriorContents& contents = PosteriorContents::of(predictor.posterior());
  const Encoding& encoding = predictor.encoding();
  Report report{.title = "Evaluation of " + short_name(query.model),
                .facts = {{"Data", short_name(query.data.path)},
                          {"Task", describe_task(encoding)},
                          {"Network", contents.record.network},
                          {"Draws", std::to_string(contents.draw_count(predictor.draws()))}},
                .classes = encoding.classes,
                .targets = encoding.target_names(),
                .level = evaluation.level,
                .contenders = {{contents.record.method, {trial}}}};
  if (contents.calibration)
    report.facts.emplace_back("Calibration", describe_calibration(contents));
  if (!evaluation.stress.ood.empty()) {
    report.facts.emplace_back("Out-of-distribution data", short_name(evaluation.stress.ood));
  }
  if (sample) {
    const Examples some = std::move(*sample).rows();
    report.effects = leading_effects(predictor, some, evaluation.level);
    report.segments = table_segments(predictor, some, evaluation.level, console);
  }
  return report;
}

void present(const Report& report, bool json, const std::filesystem::path& page,
             const Console& console) {
  // The page comes first, since a reader of the text may have gone away.
  if (!page.empty()) write_file(page, html_page(report));
  const Trial& trial = report.contenders.front().trials.front();
  console.print(json ? trial_json(trial, report.targets, report.classes)
                     : trial_text(trial, report.targets, report.level, report.classes));
}

void run(const EvaluateCommand& command, const Console& console) {
  const Query& query = command.query;
  const Predictor predictor = Predictor::open(query);
  require_usable(
      {.inputs = {{"MODEL", query.model}, {"DATA", query.data.path}, {"--ood", command.stress.ood}},
       .outputs = {{"--report", command.report}}});
  const bool reports = !command.report.empty();

  const Report report =
      evaluation_of(predictor, predictor.chunks(query.data, /*with_targets=*/true, console), query,
                    {query.level, command.bins, command.stress, reports}, console);
  present(report, command.json, command.report, console);
}

}  // namespace dubito
