#include "inference/methods/methods.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/suggest.h"
#include "inference/recipe.h"

namespace dubito {
namespace {

template <class Specs>
std::vector<std::string> names_of(const Specs& specs, std::vector<std::string> names = {}) {
  for (const auto& spec : specs) names.emplace_back(spec.name);
  return names;
}

[[noreturn]] void refuse_option(const MethodSpec& method, const std::string& name) {
  const std::vector<std::string> known = names_of(method.choices, names_of(method.options));
  if (std::ranges::count(known, name) > 0) {
    fail("{}: {} was given a word for a number, or a number for a word.", method.name, name);
  }
  fail("the method {} has no option \"{}\"; it takes {}.{}", method.name, name,
       fmt::join(known, ", "), suggestion(name, known));
}

void check(const MethodSpec& method, const std::string& name, double value) {
  const auto option = std::ranges::find(method.options, name, &OptionSpec::name);
  if (option == method.options.end()) refuse_option(method, name);
  const bool in_range = value >= option->lowest && value <= option->highest;
  if (!in_range || (option->whole && value != std::floor(value))) {
    fail("{}: {} is {}, but must be a {}number from {:g} to {:g}.", method.name, name, value,
         option->whole ? "whole " : "", option->lowest, option->highest);
  }
}

void check(const MethodSpec& method, const std::string& name, const std::string& word) {
  const auto choice = std::ranges::find(method.choices, name, &ChoiceSpec::name);
  if (choice == method.choices.end()) refuse_option(method, name);
  if (std::ranges::count(choice->words, word) == 0) {
    fail("{}: {} is \"{}\", but must be one of {}.{}", method.name, name, word,
         fmt::join(choice->words, ", "), suggestion(word, choice->words));
  }
}

/// Those that suit networks come first.
const std::vector<MethodSpec>& every_method() {
  static const std::vector<MethodSpec> specs = [] {
    std::vector<MethodSpec> all;
    for (const auto family :
         {langevin_methods, hamiltonian_methods, optimiser_methods, variational_methods,
          gaussian_optimiser_methods, laplace_methods, pbp_methods, mdl_methods,
          gradient_free_methods, adversarial_methods, likelihood_free_methods}) {
      for (MethodSpec& spec : family()) all.push_back(std::move(spec));
    }
    std::ranges::stable_partition(all, &MethodTraits::suits_networks, &MethodSpec::traits);
    return all;
  }();
  return specs;
}

}  // namespace

std::span<const MethodSpec> method_specs() {
  const std::vector<MethodSpec>& all = every_method();
  return {all.begin(),
          std::ranges::partition_point(all, &MethodTraits::suits_networks, &MethodSpec::traits)};
}

const MethodSpec& method_named(const std::string& name) {
  const auto spec = std::ranges::find(every_method(), name, &MethodSpec::name);
  if (spec != every_method().end()) return *spec;
  fail("there is no method \"{}\"; there are {}.{}", name,
       fmt::join(names_of(method_specs()), ", "), suggestion(name, names_of(every_method())));
}

MethodTraits method_traits(std::string_view name) {
  const auto spec = std::ranges::find(every_method(), name, &MethodSpec::name);
  return spec == every_method().end() ? MethodTraits{} : spec->traits;
}

Method::Method(std::shared_ptr<const CustomMethod> custom)
    : custom_(std::move(custom)), name_(custom_->name) {}

Method::Method(std::string name, std::map<std::string, double> options,
               std::map<std::string, std::string> choices)
    : name_(std::move(name)), options_(std::move(options)), choices_(std::move(choices)) {
  const MethodSpec& spec = method_named(name_);
  for (const auto& [option, value] : options_) check(spec, option, value);
  for (const auto& [choice, word] : choices_) check(spec, choice, word);
  for (const OptionSpec& option : spec.options) {
    if (option.fallback) options_.emplace(option.name, *option.fallback);
  }
  for (const ChoiceSpec& choice : spec.choices) choices_.emplace(choice.name, choice.words[0]);
}

}  // namespace dubito
