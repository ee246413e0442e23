#include "cli/method_help.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "inference/methods/methods.h"

namespace dubito {

std::set<std::string> method_option_names() {
  std::set<std::string> names;
  for (const MethodSpec& method : method_specs()) {
    for (const OptionSpec& option : method.options) names.emplace(option.name);
    for (const ChoiceSpec& choice : method.choices) names.emplace(choice.name);
  }
  return names;
}

bool takes_word(const std::string& name) {
  return std::ranges::any_of(method_specs(), [&](const MethodSpec& method) {
    return std::ranges::count(method.choices, name, &ChoiceSpec::name) > 0;
  });
}

std::string describe_methods() {
  std::string text = "Methods and their flags:\n";
  for (const MethodSpec& method : method_specs()) {
    text += fmt::format("  {:<18}  {}\n", method.name, method.summary);
    for (const OptionSpec& option : method.options) {
      text += fmt::format("    --{:<14}  {}{}\n", option.name, option.help,
                          option.fallback ? fmt::format(" [{}]", *option.fallback) : "");
    }
    for (const ChoiceSpec& choice : method.choices) {
      text += fmt::format("    --{:<14}  {}: {} [{}]\n", choice.name, choice.help,
                          fmt::join(choice.words, ", "), choice.words[0]);
    }
  }
  return text;
}

}  // namespace dubito
