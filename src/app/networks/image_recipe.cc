#include "app/networks/image_recipe.h"

#include <algorithm>
#include <cmath>

#include "app/imported/frozen_rows.h"
#include "app/tables/cell_values.h"
#include "app/tables/probe.h"
#include "core/shape.h"
#include "criticism/calibrator.h"
#include "data/row_split.h"
#include "graph/leaves.h"
#include "inference/inner_draws.h"
#include "inference/methods/methods.h"
#include "predictive/class_mixture.h"
#include "predictive/regression_mixture.h"

namespace dubito {
namespace {

constexpr Index image_batch = 64;
constexpr double image_rate = 0.004;
constexpr double cold_temperature = 0.01;

/// One cycle of the default method.
struct ImageCycle {
  std::map<std::string, double> settings;
  Index warmup;
};

/// A cold chain is after a mode, and Muon finds one in far fewer steps. Its weights wander by about
/// the rate times the root of the steps, so that product is held.
ImageCycle image_cycle(double temperature, Index steps, bool classifies) {
  ImageCycle cycle{.settings = {{"temperature", temperature},
                                {"rate", image_rate},
                                {"cycle", static_cast<double>(std::max<Index>(steps, 2))}},
                   .warmup = steps * 4 / 5};
  if (temperature > cold_temperature) return cycle;
  const double pace = 1 / std::sqrt(static_cast<double>(std::max<Index>(steps, 200)));
  cycle.settings["muon"] = 0.9 * pace;
  // A regression's noise has far to go from its start.
  if (classifies) cycle.settings["rate"] = 0.025 * pace;
  cycle.warmup = steps * 9 / 10;
  return cycle;
}

/// A short fit on most of the rows, with the small motions, and the rows that it left out.
class ImagePilot {
 public:
  ImagePilot(Posterior posterior, Examples rows, const FitOptions& options)
      : posterior_(std::move(posterior)), rows_(std::move(rows)), options_(options) {
    score(rows_, errors_, nll_);
  }

  [[nodiscard]] double nll() const { return nll_; }

  [[nodiscard]] std::vector<double> factors() const {
    Calibrator calibrator(/*by_class=*/false);
    calibrator.add(posterior_.predict(rows_.graph_inputs(encoding()), inner_draws(options_)),
                   rows_.observed(encoding()));
    return calibrator.finish().factors;
  }

  /// The share that it removes of the squared error of a constant prediction.
  [[nodiscard]] double skill() const {
    const Index width = std::ssize(encoding().targets);
    const auto rows = static_cast<double>(rows_.rows());
    double constant = encoding().classifies() ? 1 : static_cast<double>(width);
    std::vector<double> shares(encoding().classes.size());
    for (Index i = 0; i < rows_.rows() && !shares.empty(); ++i)
      shares[static_cast<Index>(rows_.targets[i])] += 1 / rows;
    for (const double share : shares) constant -= share * share;
    return 1 - total(errors_) / rows / std::max(constant, 1e-9);
  }

  struct Harm {
    double rise;  ///< Of the squared error, as a share of it.
    double standard_error;
  };

  [[nodiscard]] Harm harm_of(Augmentation kind) const {
    const Index count = rows_.rows();
    const Index repeats = std::min<Index>(divide_up(1'000, count), 8);
    std::vector<Index> sources(count * repeats);
    for (Index i = 0; i < std::ssize(sources); ++i) sources[i] = i % count;
    Examples shown = rows_.pick(sources);
    const std::string name = encoding().input_name();
    const Value image = variable(name, {.shape = encoding().input_shape(), .per_row = true});
    // The host moves so few images sooner than a device would compile that.
    shown.inputs = frozen_rows(augmented(image, {&kind, 1}), {{name, shown.inputs}}, 0,
                               {.threads = options_.threads, .precision = options_.precision},
                               [](Index /*done*/) {});
    std::vector<double> changed;
    double unused = 0;
    score(shown, changed, unused);

    std::vector<double> rises(count);
    for (Index i = 0; i < std::ssize(changed); ++i)
      rises[i % count] += (changed[i] - errors_[i % count]) / static_cast<double>(repeats);
    double variance = 0;
    const double mean = total(rises) / static_cast<double>(count);
    for (const double rise : rises) variance += (rise - mean) * (rise - mean);
    // An error that is next to nothing may double without harm.
    const double before = total(errors_) + 0.02 * static_cast<double>(count);
    return {total(rises) / before, std::sqrt(variance) / before};
  }

 private:
  static double total(const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end());
  }

  [[nodiscard]] const Encoding& encoding() const {
    return *PosteriorContents::of(posterior_).encoding;
  }

  /// Each row's Brier score, or its squared error in units of the targets' spread.
  void score(const Examples& rows, std::vector<double>& errors, double& nll) const {
    const Predictive predictive =
        posterior_.predict(rows.graph_inputs(encoding()), inner_draws(options_));
    errors.assign(rows.rows(), 0);
    if (encoding().classifies()) {
      ClassMixture mixture(predictive);
      for (Index i = 0; i < rows.rows(); ++i) {
        mixture.select(i);
        const auto label = static_cast<Index>(rows.targets[i]);
        std::vector<double> gaps = mixture.summary().probabilities;
        gaps[label] -= 1;
        for (const double gap : gaps) errors[i] += gap * gap;
        nll -= mixture.log_probability(label);
      }
      return;
    }
    const Index width = std::ssize(encoding().targets);
    for (Index k = 0; k < width; ++k) {
      RegressionMixture mixture(select_target(predictive, k));
      for (Index i = 0; i < rows.rows(); ++i) {
        if (!mixture.select(i)) continue;
        const double actual = rows.targets[i * width + k];
        const double gap = (actual - mixture.mean()) / encoding().targets[k].scaling.scale;
        errors[i] += std::min(gap * gap, 16.0);
        nll -= mixture.log_density(actual);
      }
    }
  }

  Posterior posterior_;
  Examples rows_;
  const FitOptions& options_;
  std::vector<double> errors_;
  double nll_ = 0;
};

/// Nothing if it diverges, or the rows are too few.
std::optional<ImagePilot> run_image_pilot(double temperature, Index steps, const TrainingSet& set,
                                          const Network& network, const LikelihoodSpec* likelihood,
                                          const FitOptions& asked, const Console& console) {
  constexpr Index fewest_judges = 8;
  const Index rows = set.training.rows();
  RowSplit split = split_rows(rows, std::min<Index>(rows / 4, 1'000), false,
                              Key(asked.seed).with("pilot"), set.groups);
  if (std::ssize(split.validation) < fewest_judges || split.training.empty()) return std::nullopt;
  split.training =
      picked(split.training, spaced_rows(std::ssize(split.training), steps * image_batch));
  const TrainingSet part{.encoding = set.encoding, .training = set.training.pick(split.training)};
  const NetworkProblem problem = pose_problem(part, network, likelihood);
  const auto [settings, warmup] = image_cycle(temperature, steps, set.encoding.classifies());
  const FitOptions options{
      .steps = steps,
      .warmup = warmup,
      .keep = 1,
      .batch = image_batch,
      .seed = asked.seed,
      .threads = asked.threads,
      .precision = asked.precision,
      .progress = [&](const Progress& /*progress*/) { return !console.should_stop(); },
      .device = asked.device};
  try {
    const Posterior fitted =
        fit(problem.model, problem.data, Method(Method().name(), settings), options);
    return ImagePilot(PosteriorContents::wrap(problem.adopt(fitted)),
                      set.training.pick(split.validation), asked);
  } catch (const InferenceError&) {
    return std::nullopt;
  }
}

/// A reflection must be shown to change nothing. The pilot was fitted with the small motions, so it
/// suffers from one only if the target depends on it.
std::vector<Augmentation> harmless_augmentations(const ImagePilot& pilot, bool can_memorise) {
  std::vector<Augmentation> kinds;
  if (pilot.skill() < 0.05) return kinds;
  for (const auto& [word, kind] : words_of(Augmentation{})) {
    const bool reflects = kind == Augmentation::mirror || kind == Augmentation::flip;
    const bool resamples = kind == Augmentation::rotate || kind == Augmentation::zoom;
    if (resamples && !can_memorise) continue;  // They would only slow the learning.
    const auto [rise, error] = pilot.harm_of(kind);
    if (reflects ? rise + error < 0.06 : rise - error < 0.4) kinds.push_back(kind);
  }
  return kinds;
}

}  // namespace

ImageRecipe image_recipe(const FitCommand& command, const Method& method, const TrainingSet& set,
                         Network network, const LikelihoodSpec* likelihood, FitOptions options,
                         const Console& console) {
  constexpr Index passes = 80;
  constexpr Index most_steps = 3'400;
  if (method_traits(method.name()).uses_all_rows) return {method, options, network.augmentations};
  const Index rows = set.training.rows();
  const Index usual_steps = std::clamp<Index>(passes * rows / image_batch, 400, most_steps);
  const Index steps = options.steps.emplace(options.steps.value_or(usual_steps));
  options.batch = options.batch.value_or(image_batch);

  const bool can_memorise = steps * *options.batch >= 10 * rows;

  // Nothing could widen a skewed likelihood again, once a cold fit had narrowed it. And heat only
  // holds back a network that has no time to learn its rows by heart.
  const bool is_default = method.name() == Method().name();
  const auto is_open = [&](const std::string& name) {
    return is_default && !command.method_options.contains(name);
  };
  std::map<std::string, double> settings = method.options();
  std::vector<double> temperatures{is_default ? settings.at("temperature") : cold_temperature};
  if (is_open("temperature") && (likelihood == nullptr || likelihood->is_symmetric)) {
    if (!can_memorise) temperatures.clear();
    temperatures.push_back(cold_temperature);
  }

  std::optional<ImagePilot> best;
  double temperature = temperatures.front();
  const Index pilot_steps = std::min<Index>(steps / 2, 200);
  if (pilot_steps >= 50 && (!command.augmentations || temperatures.size() > 1)) {
    Network moved = network;
    moved.augmentations = command.augmentations.value_or(
        std::vector{Augmentation::shift, Augmentation::rotate, Augmentation::zoom});
    for (const double tried : temperatures) {
      auto pilot = run_image_pilot(tried, pilot_steps, set, moved, likelihood, options, console);
      if (!pilot || (best && !(pilot->nll() < best->nll()))) continue;
      best.emplace(*std::move(pilot));
      temperature = tried;
    }
  }
  if (best && !command.augmentations)
    network.augmentations = harmless_augmentations(*best, can_memorise || best->skill() > 0.8);
  if (!is_default) return {method, options, network.augmentations};

  // Chains from their own starts differ far more than the cycles of one.
  const ImageCycle cycle = image_cycle(temperature, steps, set.encoding.classifies());
  for (const auto& [name, value] : cycle.settings) {
    if (is_open(name)) settings[name] = value;
  }
  if (is_open("cycle")) {
    options.warmup = options.warmup.value_or(cycle.warmup);
    const Index views = std::ranges::count(network.augmentations, Augmentation::flip) > 0 ? 4 : 2;
    options.keep = options.keep.value_or(likelihood == nullptr ? views : 12);
  }
  const bool has_muon = settings.contains("muon") && settings.at("muon") > 0 &&
                        options.warmup.value_or(steps) >= steps / 2;
  if (!has_muon && is_open("rate")) settings["rate"] = image_rate;
  if (has_muon && is_open("cycle") && options.chains == 1) {
    console.warn(
        "the draws of one cold chain hardly differ, so on ordinary rows its epistemic uncertainty "
        "is too small. Pass --chains 2 if you need that.");
  }
  options.chains = options.chains.value_or(usual_steps <= most_steps / 2 ? 4 : 2);
  return {Method(method.name(), settings, method.choices()), options, network.augmentations,
          best && steps <= 4 * pilot_steps ? best->factors() : std::vector<double>()};
}

}  // namespace dubito
