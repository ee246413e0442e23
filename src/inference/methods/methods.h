#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dubito {

struct Recipe;
struct Request;

/// An option's default, range and help stand here alone. They give its flag, the checks on its
/// value and its line in the reference.
struct OptionSpec {
  std::string_view name;
  std::optional<double> fallback;  ///< None if the fit chooses it, as `help` then says.
  double lowest;
  double highest;
  bool whole;
  std::string_view help;
};

/// An option that takes one of a few words.
struct ChoiceSpec {
  std::string_view name;
  std::vector<std::string> words;  ///< The default first.
  std::string_view help;
};

/// What other code must know of a method, so that none need know its name.
struct MethodTraits {
  bool suits_networks = true;     ///< The command line offers it.
  bool takes_zero_steps = false;  ///< It can start from trained weights as they are.
  bool masks_layers = false;      ///< Its uncertainty is not in its sites.
  bool linearises = false;        ///< It predicts by a linear expansion about a mode.
  bool uses_all_rows = false;     ///< Each step needs the same, whole data.
  bool limits_depth = false;      ///< Its trajectories are trees, as deep as the option "depth".
  bool forgets_start = false;     ///< Its uncertainty is as sound from any one start.

  // As --net and --likelihood name them. Empty if the usual choice serves.
  std::string_view table_network{};  ///< For a table, unless another is named.
  std::string_view likelihood{};     ///< The only one that it takes, and with no effects of units.
};

struct MethodSpec {
  std::string_view name;
  std::string_view summary;
  std::vector<OptionSpec> options;
  std::vector<ChoiceSpec> choices;

  /// Completes a recipe that holds the usual defaults. Throws InputError if the method does not
  /// suit the model.
  void (*prepare)(Recipe&, const Request&);

  MethodTraits traits{};
};

/// Every method that suits a network, the default first.
std::span<const MethodSpec> method_specs();

/// Any of those, or one that is only for hand-written models. Throws InputError if there is none.
const MethodSpec& method_named(const std::string& name);

/// The usual ones for a name that is no method's, such as a composition's.
MethodTraits method_traits(std::string_view name);

// Each family has a file.
std::vector<MethodSpec> langevin_methods();
std::vector<MethodSpec> hamiltonian_methods();
std::vector<MethodSpec> optimiser_methods();
std::vector<MethodSpec> gaussian_optimiser_methods();
std::vector<MethodSpec> variational_methods();
std::vector<MethodSpec> laplace_methods();
std::vector<MethodSpec> gradient_free_methods();
std::vector<MethodSpec> adversarial_methods();
std::vector<MethodSpec> likelihood_free_methods();
std::vector<MethodSpec> pbp_methods();
std::vector<MethodSpec> mdl_methods();

/// Those of a struct's options that are set.
template <class T = double>
std::map<std::string, T> given(
    std::initializer_list<std::pair<std::string_view, std::optional<std::type_identity_t<T>>>>
        options) {
  std::map<std::string, T> values;
  for (const auto& [name, value] : options) {
    if (value) values.emplace(name, *value);
  }
  return values;
}

}  // namespace dubito
