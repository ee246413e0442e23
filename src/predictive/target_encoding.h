#pragma once

#include <map>
#include <string>

namespace dubito {

/// The network sees (x - centre) / scale.
struct Scaling {
  double centre = 0;
  double scale = 1;

  bool operator==(const Scaling&) const = default;
};

struct TargetEncoding {
  std::string name;
  Scaling scaling{};   ///< For regression.
  std::string unit{};  ///< Of amounts, as table/amounts.h has it; else empty.
  std::map<std::string, double>
      constants{};  ///< What its likelihood learnt: bounds, a warp, levels.

  bool operator==(const TargetEncoding&) const = default;
};

}  // namespace dubito
