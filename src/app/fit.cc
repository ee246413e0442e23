#include <algorithm>

#include "app/commands.h"
#include "app/network.h"
#include "app/paths.h"
#include "app/predictor.h"
#include "app/scorecard.h"
#include "app/training_set.h"
#include "core/fail.h"
#include "core/text.h"
#include "core/threads.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

/// The share of the rows that the commonest value fills.
double commonest_share(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  Index most = 0;
  for (auto run = values.begin(); run != values.end();) {
    const auto end = std::upper_bound(run, values.end(), *run);
    most = std::max<Index>(most, end - run);
    run = end;
  }
  return static_cast<double>(most) / static_cast<double>(values.size());
}

/// Student-t collapses onto a value that many rows share, so ties call for a Gaussian.
nn::Likelihood choose_likelihood(const FitCommand& command, const TrainingSet& set,
                                 const Console& console) {
  if (command.likelihood && set.encoding.classifies()) {
    fail("--likelihood is for regression, but the task is classification. Remove it{}.",
         set.encoding.kind == Encoding::Kind::table ? ", or pass --task regression" : "");
  }
  if (command.likelihood) return *command.likelihood;
  if (set.encoding.classifies()) return {};
  const double share = commonest_share(set.training.targets);
  if (share <= 0.2) {
    console.remark("Likelihood: student-t.");
    return nn::Likelihood::student_t;
  }
  console.remark(fmt::format(
      "Likelihood: normal-varying, because one value fills {:.0f}% of the rows.", 100 * share));
  return nn::Likelihood::normal_varying;
}

/// The training rows with the target as the network sees it.
Data training_data(const TrainingSet& set) {
  const auto [centre, scale] = set.encoding.target_scaling;
  std::vector<double> targets = set.training.targets;
  for (double& target : targets) target = (target - centre) / scale;
  return {{set.encoding.input_name(), set.training.inputs},
          {Encoding::target_site, Tensor({set.training.rows()}, std::move(targets))}};
}

FitOptions fit_options(const FitCommand& command, const Console& console) {
  return {.steps = command.steps,
          .warmup = command.warmup,
          .keep = command.keep,
          .batch = command.batch,
          .chains = command.chains,
          .seed = command.seed,
          .threads = command.threads,
          .precision = command.precision,
          .progress = [&console](const Progress& progress) {
            if (console.show_progress && !console.quiet) console.show_progress(progress);
            return !console.should_stop();
          }};
}

Posterior with_encoding(const Posterior& posterior, const Encoding& encoding,
                        const Network& network) {
  PosteriorContents contents = PosteriorContents::of(posterior);
  contents.encoding = encoding;
  contents.record.network = network.name();
  return PosteriorContents::wrap(std::move(contents));
}

void score_held_out(const Posterior& posterior, const FitCommand& command, const Examples& held_out,
                    const Console& console) {
  const Predictor predictor(posterior, {.seed = command.seed, .threads = command.threads});
  Scorecard scorecard(Query{}.level, command.threads);
  for (Index first = 0; first < held_out.rows(); first += predictor.chunk_rows()) {
    console.throw_if_interrupted();
    const Index count = std::min(predictor.chunk_rows(), held_out.rows() - first);
    scorecard.add(predictor.predict(held_out.inputs.rows(first, count)),
                  std::span(held_out.targets).subspan(first, count));
  }
  console.print(fmt::format("Scores on the held-out rows:\n{}", scorecard.text()));
}

}  // namespace

void run(const FitCommand& command, const Console& console) {
  // What can be refused without the data is refused before reading it.
  const Method method(command.method, command.method_options, command.method_choices);
  std::optional<Network> chosen_network;
  if (command.network) chosen_network = Network::parse(*command.network);
  thread_count(command.threads);
  if (command.output.empty() || command.output == "-") {
    fail("name the model's file with -o, as in -o model.dubito.");
  }
  require_output(command.output, {command.data.path});

  const TrainingSet set = read_training_set(command, console);
  const Network network = chosen_network.value_or(Network::default_for(set.encoding.kind));
  const Model model =
      build_model(set.encoding, {.network = network,
                                 .likelihood = choose_likelihood(command, set, console),
                                 .pixel_scaling = set.pixel_scaling});
  const FitOptions options = fit_options(command, console);
  console.throw_if_interrupted();
  console.remark(fmt::format("Fitting {} to {} by {}.", network.name(),
                             counted(set.training.rows(), "row"), method.name()));
  const Posterior posterior =
      with_encoding(fit(model, training_data(set), method, options), set.encoding, network);
  if (console.hide_progress) console.hide_progress();

  posterior.save(command.output);
  console.remark(fmt::format("Saved {}.", printable(command.output.string())));
  if (command.holdout) score_held_out(posterior, command, set.held_out, console);
}

}  // namespace dubito
