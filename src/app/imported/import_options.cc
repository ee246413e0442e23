#include "app/imported/import_options.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"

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
  if (const std::optional<Index> count = options.random_layers)
    flags.emplace_back("--random-layers", *count > 1    ? std::to_string(*count)
                                          : *count == 1 ? "last"
                                                        : "all");
  if (options.adapters > 0) flags.emplace_back("--adapters", std::to_string(options.adapters));
  if (options.new_head) flags.emplace_back("--new-head", "");
  if (!options.output.empty()) flags.emplace_back("--net-output", options.output);
  if (options.crop) add_list("--crop", std::vector{*options.crop});
  if (options.prior_width) add_list("--prior-width", std::vector{*options.prior_width});
  return flags;
}

Index random_layers_named(std::string_view option, const std::string& word) {
  if (word == "all" || word == "last") return word == "all" ? every_layer : 1;
  Index count = 0;
  const char* const end = word.data() + word.size();
  if (std::from_chars(word.data(), end, count).ptr != end || count < 1)
    fail("{} is {}, but must be all, last or a count of the last layers.", option, in_quotes(word));
  return count;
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
  if (options.adapters < 0)
    fail("--adapters is {}, but must be a rank, such as 4.", options.adapters);
  if (const double crop = options.crop.value_or(0); crop != 0 && !(crop >= 0.1 && crop <= 1))
    fail("--crop is {}, but must be from 0.1 to 1, or 0 to stretch the whole picture.", crop);
  if (options.new_head && !options.classes.empty())
    fail("--classes names the outputs of the head that --new-head replaces. Remove one.");
}

}  // namespace dubito
