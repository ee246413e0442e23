#include "capi/fields.h"

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "core/text.h"

namespace dubito {

void Fields::add(std::string name, const Shape& shape, std::span<const std::string> categories) {
  entries_.push_back({std::move(name), {shape.begin(), shape.end()}});
  Entry& entry = entries_.back();
  for (const std::string& category : categories) entry.categories.push_back(category.c_str());
  entry.field = {.name = entry.name.c_str(),
                 .offset = width_,
                 .size = static_cast<std::size_t>(element_count(shape)),
                 .rank = shape.size(),
                 .shape = entry.shape.data(),
                 .category_count = categories.size(),
                 .categories = entry.categories.data()};
  width_ += entry.field.size;
}

const dubito_field& Fields::named(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return entry.field;
  }
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const Entry& entry : entries_) names.push_back(entry.name);
  fail("the model has no output {}.{} It has {}.", in_quotes(name), suggestion(name, names),
       quoted_list(names));
}

}  // namespace dubito
