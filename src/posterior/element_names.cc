#include "posterior/element_names.h"

#include <fmt/ranges.h>

#include "core/shape.h"

namespace dubito {

std::vector<std::string> element_names(const std::string& site, const Shape& shape,
                                       const Dimensions& dimensions) {
  if (shape.empty()) return {site};
  std::vector<std::vector<std::string>> labels(shape.size());
  if (const auto named = dimensions.find(site); named != dimensions.end()) {
    auto own = named->second.rbegin();
    for (auto axis = labels.rbegin(); axis != labels.rend() && own != named->second.rend(); ++axis)
      *axis = (own++)->labels;
  }
  std::vector<std::string> names(element_count(shape));
  std::vector<std::string> parts(shape.size());
  for (Index element = 0; element < std::ssize(names); ++element) {
    Index rest = element;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      const Index place = rest % shape[axis];
      const bool is_labelled = std::ssize(labels[axis]) == shape[axis];
      parts[axis] = is_labelled ? labels[axis][place] : std::to_string(place);
    }
    names[element] = fmt::format("{}[{}]", site, fmt::join(parts, ","));
  }
  return names;
}

}  // namespace dubito
