#include "inference/method_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/suggest.h"
#include "dubito/fit.h"

namespace dubito {
namespace {

constexpr OptionSpec rate(std::optional<double> fallback, std::string_view help) {
  return {"rate", fallback, 1e-30, 1e30, false, help};
}

constexpr OptionSpec searched_rate =
    rate(std::nullopt, "Step size on a row's mean loss; by default found by a short search");
constexpr OptionSpec adam_rate = rate(0.003, "Adam's first step size, which decays to zero");
constexpr OptionSpec cycle{
    "cycle", std::nullopt,
    2,       1e12,
    true,    "Steps between restarts; by default about 2000, and at most a sixth of the steps"};
constexpr OptionSpec temperature{"temperature", 1,     0,
                                 1e6,           false, "1 samples the posterior; less sharpens it"};
constexpr OptionSpec momentum{"momentum", 0.95,  0,
                              0.9999,     false, "The share of the momentum that each step keeps"};

template <class Specs>
std::vector<std::string> names_of(const Specs& specs) {
  std::vector<std::string> names;
  for (const auto& spec : specs) names.emplace_back(spec.name);
  return names;
}

void check(const MethodSpec& method, const std::string& name, double value) {
  const auto option = std::ranges::find(method.options, name, &OptionSpec::name);
  if (option == method.options.end()) {
    const std::vector<std::string> known = names_of(method.options);
    fail("the method {} has no option \"{}\"; it takes {}.{}", method.name, name,
         fmt::join(known, ", "), suggestion(name, known));
  }
  const bool in_range = value >= option->lowest && value <= option->highest;
  if (!in_range || (option->whole && value != std::floor(value))) {
    fail("{}: {} is {}, but must be a {}number from {:g} to {:g}.", method.name, name, value,
         option->whole ? "whole " : "", option->lowest, option->highest);
  }
}

/// Those of a struct's options that are set.
template <class Options>
std::map<std::string, double> given(const Options& options) {
  std::map<std::string, double> values;
  const auto add = [&](const OptionSpec& spec, const auto& value) {
    if (value) values.emplace(spec.name, static_cast<double>(*value));
  };
  add(searched_rate, options.rate);
  if constexpr (requires { options.cycle; }) add(cycle, options.cycle);
  if constexpr (requires { options.temperature; }) add(temperature, options.temperature);
  if constexpr (requires { options.momentum; }) add(momentum, options.momentum);
  return values;
}

}  // namespace

std::span<const MethodSpec> method_specs() {
  static const std::vector<MethodSpec> specs{
      {"recast-adaptive",
       "Cosine restarts on preconditioned SGHMC; needs no tuning",
       {rate(0.01, "Step size after preconditioning"), cycle, temperature, momentum}},
      {"recast", "Langevin dynamics with cosine restarts", {searched_rate, cycle, temperature}},
      {"sgld", "Langevin dynamics with a decaying step", {searched_rate, temperature}},
      {"sghmc",
       "Langevin dynamics with momentum and a constant step",
       {searched_rate, temperature, momentum}},
      {"vi", "Mean-field Gaussian variational inference", {adam_rate}},
      {"map", "The posterior's mode: a plain network, with no epistemic uncertainty", {adam_rate}},
  };
  return specs;
}

Method::Method(std::string name, std::map<std::string, double> options)
    : name_(std::move(name)), options_(std::move(options)) {
  const auto spec = std::ranges::find(method_specs(), name_, &MethodSpec::name);
  if (spec == method_specs().end()) {
    const std::vector<std::string> known = names_of(method_specs());
    fail("there is no method \"{}\"; there are {}.{}", name_, fmt::join(known, ", "),
         suggestion(name_, known));
  }
  for (const auto& [option, value] : options_) check(*spec, option, value);
  for (const OptionSpec& option : spec->options) {
    if (option.fallback) options_.emplace(option.name, *option.fallback);
  }
}

Method::Method(const RecastAdaptive& options) : Method("recast-adaptive", given(options)) {}
Method::Method(const Recast& options) : Method("recast", given(options)) {}
Method::Method(const Sgld& options) : Method("sgld", given(options)) {}
Method::Method(const Sghmc& options) : Method("sghmc", given(options)) {}
Method::Method(const Map& options) : Method("map", given(options)) {}
Method::Method(const Variational& options) : Method("vi", given(options)) {}

}  // namespace dubito
