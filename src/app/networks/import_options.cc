#include "app/networks/import_options.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/fail.h"

namespace dubito {

std::vector<std::pair<std::string, std::string>> given_flags(const ImportOptions& options) {
  std::vector<std::pair<std::string, std::string>> flags;
  const auto add_list = [&](const char* flag, const std::vector<double>& list) {
    if (!list.empty()) flags.emplace_back(flag, fmt::format("{:.7g}", fmt::join(list, ",")));
  };
  const auto add_word = [&](const char* flag, auto choice) {
    if (choice) flags.emplace_back(flag, word_for(*choice));
  };
  add_word("--input-scaling", options.input_scaling);
  add_list("--input-mean", options.input_mean);
  add_list("--input-std", options.input_std);
  add_list("--target-mean", options.target_mean);
  add_list("--target-std", options.target_std);
  if (!options.classes.empty())
    flags.emplace_back("--classes", fmt::to_string(fmt::join(options.classes, ",")));
  add_word("--random-layers", options.random_layers);
  if (options.prior_width) add_list("--prior-width", std::vector{*options.prior_width});
  return flags;
}

void check_import_options(const ImportOptions& options) {
  const auto check = [](const char* flag, const std::vector<double>& list, bool positive) {
    for (const double number : list) {
      if (std::isfinite(number) && (number > 0 || !positive)) continue;
      fail("{} has {}, but needs {} numbers.", flag, number, positive ? "positive" : "finite");
    }
  };
  check("--input-mean", options.input_mean, false);
  check("--input-std", options.input_std, true);
  check("--target-mean", options.target_mean, false);
  check("--target-std", options.target_std, true);
  check("--prior-width", {options.prior_width.value_or(1)}, true);
}

}  // namespace dubito
