#include "cli/method_help.h"

#include <fmt/core.h>

#include <algorithm>

#include "inference/method_options.h"

namespace dubito {

std::vector<std::string> method_option_names() {
  std::vector<std::string> names;
  for (const MethodSpec& method : method_specs()) {
    for (const OptionSpec& option : method.options) {
      if (std::find(names.begin(), names.end(), option.name) == names.end()) {
        names.emplace_back(option.name);
      }
    }
  }
  return names;
}

std::string describe_methods() {
  std::string text = "Methods and their flags:\n";
  for (const MethodSpec& method : method_specs()) {
    text += fmt::format("  {:<18}  {}\n", method.name, method.summary);
    for (const OptionSpec& option : method.options) {
      text += fmt::format("    --{:<14}  {}{}\n", option.name, option.help,
                          option.fallback ? fmt::format(" [{}]", *option.fallback) : "");
    }
  }
  return text;
}

}  // namespace dubito
