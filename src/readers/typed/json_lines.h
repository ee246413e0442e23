#pragma once

#include <functional>
#include <memory>
#include <span>

#include "readers/typed/typed_rows.h"

namespace dubito {

/// Appends more of a text to its argument, or returns false if there is none.
using MoreText = std::function<bool(std::string&)>;

/// One JSON object a line. The columns are all the keys in the order in which they first come, and
/// those of nested objects are named as "address.town". To find them it goes through the text once
/// more, and so calls `from_start` twice. `source` is for messages. A short file also gets the
/// `expected` columns that it lacks.
std::unique_ptr<TypedRows> read_json_lines(std::string source,
                                           const std::function<MoreText()>& from_start,
                                           std::span<const std::string> expected);

}  // namespace dubito
