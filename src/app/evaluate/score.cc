#include "app/evaluate/score.h"

#include <algorithm>
#include <cmath>

#include "app/command_files.h"
#include "app/evaluate/evaluate.h"
#include "app/paths.h"
#include "app/predict/draws_file.h"
#include "app/predict/predictor.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/system/threads.h"
#include "core/text.h"
#include "criticism/scorecard.h"

namespace dubito {
namespace {

/// [rows], or [rows, targets] for several.
Tensor read_labels(NpyReader file, const DrawsReader& draws) {
  const Index rows = draws.rows();
  const Shape wanted = draws.targets() > 1 ? Shape{rows, draws.targets()} : Shape{rows};
  if (file.shape() != wanted && file.shape() != Shape{rows, draws.targets()}) {
    const bool one_hot = file.shape() == Shape{rows, draws.classes()};
    fail("{} has shape {}, but {} has {}, and so needs {}. {}", file.name(),
         to_string(file.shape()), draws.name(), counted(rows, "row"), to_string(wanted),
         one_hot ? "If they are one-hot, save labels.argmax(axis=1)."
                 : "The draws are read as [draws, rows, classes], so give a single output a last "
                   "axis of 1.");
  }
  const Tensor stored = file.read(0, 0, rows);
  std::vector<double> labels(stored.size());
  for (Index i = 0; i < std::ssize(labels); ++i) {
    const double label = labels[i] = stored[i];
    const bool is_class = label >= 0 && label < draws.classes() && label == std::floor(label);
    if (draws.classes() == 0 ? std::isfinite(label) : is_class) continue;
    fail("{}[{}] is {}, but must be {}.", file.name(), i / draws.targets(), label,
         draws.classes() == 0
             ? "a finite number"
             : fmt::format("a class from 0 to {}, unless you pass --task regression",
                           draws.classes() - 1));
  }
  return {wanted, std::move(labels)};
}

template <class Use>
void for_each_chunk(DrawsReader& draws, const Console& console, const Use& use) {
  for (Index first = 0; first < draws.rows(); first += draws.chunk_rows()) {
    console.throw_if_interrupted();
    const Index count = std::min(draws.chunk_rows(), draws.rows() - first);
    use(draws.read(first, count), first, count);
  }
}

void add_foreign_draws(Scorecard& scorecard, DrawsReader foreign, const DrawsReader& own,
                       const Console& console) {
  if (foreign.classes() != own.classes() || foreign.targets() != own.targets()) {
    fail("--ood: {} does not have the classes or targets of {}.", foreign.name(), own.name());
  }
  for_each_chunk(foreign, console, [&](const Predictive& chunk, Index /*first*/, Index /*count*/) {
    scorecard.add_foreign(chunk);
  });
}

std::vector<std::string> numbered(std::string_view prefix, Index count) {
  std::vector<std::string> names;
  for (Index i = 0; i < count; ++i) names.push_back(fmt::format("{}{}", prefix, i));
  return names;
}

}  // namespace

Report scores_of(const ScoreCommand& command, const OpenArray& open, const Console& console) {
  require_level_flag(command.level);
  require_bins_flag(command.bins);
  if (command.logits && command.task == Task::regression) fail("--logits is for classification.");
  Scorecard scorecard(
      {.level = command.level, .bins = command.bins, .threads = thread_count(command.threads)});
  DrawsReader draws(open(command.draws), command.task, command.logits);
  const Tensor labels = read_labels(open(command.labels), draws);
  console.note(fmt::format("Reading {}.", draws.description()));
  for_each_chunk(draws, console, [&](const Predictive& chunk, Index first, Index count) {
    scorecard.add(chunk, labels.rows(first, count));
  });
  if (!command.ood.empty()) {
    add_foreign_draws(scorecard, {open(command.ood), command.task, command.logits}, draws, console);
  }

  Trial trial{.clean = scorecard.assess()};
  if (command.logits && draws.looked_like_probabilities()) {
    trial.warnings.emplace_back("--logits was given, but the draws look like probabilities.");
    console.warn(trial.warnings.back());
  }
  return {
      .title = "Scores of " + short_name(command.draws),
      .facts = {{"Labels", short_name(command.labels)}, {"Draws", std::to_string(draws.draws())}},
      .classes = numbered("", draws.classes()),
      .targets =
          draws.targets() > 1 ? numbered("y", draws.targets()) : std::vector<std::string>{"y"},
      .level = command.level,
      .contenders = {{short_name(command.draws), {trial}}}};
}

void run(const ScoreCommand& command, const Console& console) {
  require_usable(
      {.inputs = {{"DRAWS", command.draws}, {"LABELS", command.labels}, {"--ood", command.ood}},
       .outputs = {{"--report", command.report}}});
  const Report report = scores_of(
      command, [](const std::filesystem::path& path) { return NpyReader(path); }, console);
  present(report, command.json, command.report, console);
}

}  // namespace dubito
