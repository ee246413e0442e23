#include "app/compare/compared_methods.h"

#include <algorithm>
#include <set>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"
#include "inference/methods/methods.h"

namespace dubito {
namespace {

/// Three baselines, and the methods of fit.
std::vector<ComparedMethod> known_methods() {
  std::vector<ComparedMethod> known{
      {"plain", "plain"},
      {"plain-scaled", "plain", ComparedMethod::Use::calibrated},
      {"plain-dropout", "dropout", ComparedMethod::Use::without_noise}};
  for (const MethodSpec& spec : method_specs()) {
    known.push_back({std::string(spec.name), std::string(spec.name)});
  }
  return known;
}

template <class Value, class Spec>
std::map<std::string, Value> those_among(const std::vector<Spec>& specs,
                                         std::map<std::string, Value> given,
                                         std::set<std::string>& taken) {
  std::erase_if(given, [&](const auto& option) {
    return std::ranges::count(specs, option.first, &Spec::name) == 0;
  });
  for (const auto& [name, value] : given) taken.insert(name);
  return given;
}

void set_method(ComparedMethod& compared, const FitCommand& fit, std::set<std::string>& taken) {
  const bool plain = compared.fit_name == "plain";
  const std::string name = plain ? "map" : compared.fit_name;
  const MethodSpec& spec = *std::ranges::find(method_specs(), name, &MethodSpec::name);
  std::map<std::string, double> options = those_among(spec.options, fit.method_options, taken);
  // As in Guo et al. (2017), the rows that stop the network early also set its temperature.
  if (plain) options.emplace("validation", 0.1);
  if (compared.use == ComparedMethod::Use::calibrated && options.at("validation") == 0) {
    fail("plain-scaled learns its temperature from the rows of --validation, which is 0.");
  }
  compared.method = Method(name, options, those_among(spec.choices, fit.method_choices, taken));
  compared.chains = plain ? 1 : fit.options.chains;
}

}  // namespace

std::vector<ComparedMethod> compared_methods(const CompareCommand& command) {
  const std::vector<std::string> usual{Method().name(), "dropout", "vi",          "ensemble",
                                       "laplace",       "plain",   "plain-scaled"};
  const std::vector<ComparedMethod> known = known_methods();
  std::vector<ComparedMethod> chosen;
  std::set<std::string> taken;
  for (const std::string& name : command.methods.empty() ? usual : command.methods) {
    const auto found = std::ranges::find(known, name, &ComparedMethod::name);
    if (found == known.end()) {
      std::vector<std::string> names(known.size());
      std::ranges::transform(known, names.begin(), &ComparedMethod::name);
      fail("--methods names {}, but there are only {}.{}", in_quotes(name),
           quoted_list(names, names.size()), suggestion(name, names));
    }
    if (std::ranges::count(chosen, name, &ComparedMethod::name) > 0) {
      fail("--methods names {} twice.", name);
    }
    set_method(chosen.emplace_back(*found), command.fit, taken);
  }
  const auto require_taken = [&](const auto& given) {
    for (const auto& [name, value] : given) {
      if (!taken.contains(name)) fail("none of the methods to compare has the option --{}.", name);
    }
  };
  require_taken(command.fit.method_options);
  require_taken(command.fit.method_choices);
  return chosen;
}

}  // namespace dubito
