#pragma once

#include <string>
#include <vector>

#include "app/commands.h"

namespace dubito {

/// One of the things that compare compares: a fit, and a way to predict from it.
struct ComparedMethod {
  enum class Use { as_fitted, without_noise, calibrated };

  std::string name;
  std::string fit_name;  ///< Methods that share it share their models.
  Use use = Use::as_fitted;
  Method method{};
  std::optional<Index> chains{};
};

/// Those that the command names, or the usual ones. Each gets those of the command's method
/// options that it has. Throws for an option that none has.
std::vector<ComparedMethod> compared_methods(const CompareCommand& command);

}  // namespace dubito
