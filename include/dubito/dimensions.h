#pragma once

#include <map>
#include <string>
#include <vector>

namespace dubito {

/// An axis by name, such as "school". Axes of one name have one length and share their labels.
struct Dimension {
  std::string name;
  std::vector<std::string> labels{};  ///< One for each entry, or none.
};

/// By the name of a site or a deterministic: one for each axis of its shape.
using Dimensions = std::map<std::string, std::vector<Dimension>>;

}  // namespace dubito
