#include "app/networks/network_fit.h"

#include <fmt/ranges.h>

#include "app/boosted/boosted.h"
#include "app/imported/import_fit.h"
#include "app/networks/class_site.h"
#include "app/networks/image_recipe.h"
#include "app/networks/likelihood_choice.h"
#include "app/networks/warm_start.h"
#include "app/novelty/draw_lines.h"
#include "app/novelty/novelty.h"
#include "app/tables/background.h"
#include "app/tables/probe.h"
#include "app/tables/unknowns.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "inference/inner_draws.h"
#include "inference/methods/methods.h"
#include "ops/internal.h"
#include "predictive/copula.h"

namespace dubito {
namespace {

/// The posterior as the method gives it, and its targets if they are on its location's scale.
struct NetworkFit {
  PosteriorContents contents;
  std::optional<Tensor> locations{};
  std::vector<double> factors{};  ///< As ImageRecipe has them.
};

std::string describe_recipe(const ImageRecipe& recipe) {
  std::vector<std::string> words;
  words.reserve(recipe.augmentations.size());
  for (const Augmentation kind : recipe.augmentations) words.push_back(word_for(kind));
  const auto& settings = recipe.method.options();
  return fmt::format(
      "Augmentation: {}.{}", words.empty() ? "none" : fmt::to_string(fmt::join(words, ", ")),
      settings.contains("temperature")
          ? fmt::format(" The sampler's temperature: {}.", settings.at("temperature"))
          : "");
}

NetworkFit fit_stock(const FitCommand& command, Method method, const TrainingSet& set,
                     Network network, FitOptions options, const Console& console,
                     const Fitter& fitter) {
  options = suit_positions(options, set.encoding);
  NetworkProblem problem = choose_problem(command, set, network, options, console);
  std::vector<double> factors;
  if (network.kind == Network::Kind::resnet && !set.encoding.has_many_classes()) {
    const ImageRecipe recipe =
        image_recipe(command, method, set, network, problem.likelihood, options, console);
    console.remark(describe_recipe(recipe));
    std::tie(method, options, network.augmentations) =
        std::tie(recipe.method, recipe.options, recipe.augmentations);
    factors = recipe.factors;
    problem.build(set, network);
  }
  if (network.kind == Network::Kind::boosted)
    network.boosted = BoostedInputs::learn(set, problem, options, console);
  if (network.boosted) problem.build(set, network);
  if (command.earlier) {
    options = warm_start(PosteriorContents::of(*command.earlier), problem, set.training.rows(),
                         options, console);
  }
  if (network.boosted) suit_boosted(command, set.training.rows(), method, options);
  console.throw_if_interrupted();
  console.remark(fmt::format("Fitting {} to {} by {}.", network.name(),
                             counted(set.training.rows(), "row"), method.name()));
  NetworkFit fitted{
      problem.adopt(fitter(problem.model, problem.data, method, options)), {}, factors};
  if (console.hide_progress) console.hide_progress();
  // A linearised posterior's draws cancel in pairs, which must therefore see the same image.
  if (!command.as_published && !method_traits(method.name()).linearises)
    reflect_draws(fitted.contents, network.augmentations);
  if (network.boosted && fitted.contents.description_length) {
    console.warn("the trees of boosted have no code, so the fit gives no description length.");
    fitted.contents.description_length.reset();
  }
  fitted.contents.record.network = network.name();
  for (const Augmentation kind : network.augmentations) {
    std::string& words = fitted.contents.record.choices["augment"];
    words += (words.empty() ? "" : ",") + word_for(kind);
  }
  if (problem.likelihood != nullptr &&
      problem.likelihood->parameters[0].units == LikelihoodParameter::Units::location)
    fitted.locations = problem.data.at(Encoding::target_site);
  return fitted;
}

void add_correlation(PosteriorContents& contents, const Examples& rows, const FitOptions& options) {
  const Encoding& encoding = *contents.encoding;
  const Index targets = std::ssize(encoding.targets);
  if (encoding.classifies() || targets < 2 || targets > most_correlated_targets) return;
  const Examples some = rows.pick(spaced_rows(rows.rows(), 4'000));
  contents.correlation =
      noise_correlation(PosteriorContents::wrap(contents).predict(some.graph_inputs(encoding),
                                                                  inner_draws(options, 5)),
                        some.targets);
}

/// The command with the network and the likelihood that its method asks for.
FitCommand suited_to(const Method& method, FitCommand command, const Encoding& encoding) {
  const MethodTraits traits = method_traits(method.name());
  if (!command.network && !traits.table_network.empty() &&
      Network::default_for(encoding).kind <= Network::Kind::gated)
    command.network = traits.table_network;
  if (traits.likelihood.empty()) return command;
  const auto refuse = [&](std::string_view cause) {
    fail("{} is for regression with the likelihood {}, but {}. Use another method, such as vi.",
         method.name(), traits.likelihood, cause);
  };
  if (encoding.classifies()) refuse("the task is classification");
  if (encoding.has_exposure()) refuse("--exposure needs another");
  if (!command.roles.censored.empty()) refuse("--censored needs another");
  if (command.likelihood == "auto") command.likelihood = traits.likelihood;
  if (command.likelihood != traits.likelihood) refuse("--likelihood is " + command.likelihood);
  return command;
}

/// At the joint mode of the units' effects and their spread nothing shrinks an effect, so that of
/// one or two rows takes up their noise. The methods that climb to a mode are those that can stop
/// early.
bool learns_units_by_heart(const Method& method, const TrainingSet& set) {
  const auto spec = std::ranges::find(method_specs(), method.name(), &MethodSpec::name);
  return spec != method_specs().end() &&
         std::ranges::count(spec->options, "validation", &OptionSpec::name) > 0 &&
         3 * std::ssize(set.encoding.units.keys) > set.training.rows();
}

}  // namespace

PosteriorContents fit_network(const FitCommand& asked, const Method& method, const TrainingSet& all,
                              const FitOptions& options, const Console& console,
                              const Fitter& fitter) {
  const FitCommand command = suited_to(method, asked, all.encoding);
  Network network = network_for(command, all.encoding);
  network.has_unit_effects = method_traits(method.name()).likelihood.empty();
  if (!network.has_unit_effects && !all.encoding.units.keys.empty()) {
    console.warn(fmt::format(
        "{} cannot learn the units' effects, so it takes their rows for independent ones.",
        method.name()));
  } else if (learns_units_by_heart(method, all)) {
    network.has_unit_effects = false;
    console.remark(fmt::format(
        "The units have too few rows for {} to learn their effects, so it leaves those out.",
        method.name()));
  }
  const bool is_imported = network.kind == Network::Kind::imported;
  std::optional<PartedSet> parted;
  if (!command.as_published && !is_imported && all.encoding.kind != Encoding::Kind::table)
    parted = set_rows_aside(all, options.seed);
  const TrainingSet& set = parted ? parted->fitted : all;
  const Examples* aside = parted ? &parted->aside : nullptr;
  if (parted)
    console.remark(fmt::format("Set {} aside, to calibrate on.", counted(aside->rows(), "row")));

  ImportedFit imported =
      is_imported ? fit_imported(command, method, set, options, console, fitter) : ImportedFit();
  auto [contents, locations, factors] =
      is_imported ? NetworkFit{std::move(imported.contents), {}, imported.factors}
                  : fit_stock(command, method, set, network, options, console, fitter);
  const TrainingSet& seen = imported.features ? imported.features->set : set;
  const bool by_features = imported.by_features || set.encoding.kind == Encoding::Kind::arrays ||
                           (set.encoding.has_many_classes() && !set.encoding.has_columns());
  const std::optional<Value> doubt =
      command.as_published ? std::nullopt
                           : add_novelty(contents, {seen, aside, is_imported, factors, by_features},
                                         options, console);
  if (set.encoding.imputes) {
    allow_for_unknowns(contents, set.training.inputs,
                       locations ? locations->values<double>() : std::span<const double>(), doubt,
                       options.threads);
  } else if (doubt) {
    spread_location(contents, zeros(doubt->shape()), *doubt);
  }
  if (set.encoding.kind == Encoding::Kind::table) {
    const std::vector<double> rows = donors_of(set.encoding, set.training.inputs, background_rows);
    contents.background = Tensor(concatenated({background_rows}, set.encoding.input_shape()),
                                 std::vector<float>(rows.begin(), rows.end()));
  }
  if (!command.as_published)
    add_correlation(contents, aside != nullptr ? *aside : seen.training, options);
  if (contents.novelty) add_profiles(contents, seen, aside, inner_draws(options), console);
  if (imported.features) {
    substitute_inputs(contents, {{seen.encoding.input_name(), imported.features->input}});
    contents.encoding = set.encoding;
  }
  return std::move(contents);
}

}  // namespace dubito
