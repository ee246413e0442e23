#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace dubito {

/// One option of a method. This is the only place for its default, range and help.
struct OptionSpec {
  std::string_view name;
  std::optional<double> fallback;  ///< None if the fit chooses it, as `help` then says.
  double lowest;
  double highest;
  bool whole;
  std::string_view help;
};

struct MethodSpec {
  std::string_view name;
  std::string_view summary;
  std::vector<OptionSpec> options;
};

/// Every method, the default first.
std::span<const MethodSpec> method_specs();

}  // namespace dubito
