#pragma once

#include <string>
#include <vector>

#include "app/console.h"
#include "encoding/encoding.h"
#include "readers/text/csv.h"
#include "readers/text/plain_values.h"

/// Matching the columns of a new file with those that a model was fitted on.
namespace dubito {

/// The names of the file's columns, each spelled as the model spells it. A name may differ in case
/// or spaces. If either has no names, the columns are taken to be in the order of training.
std::vector<std::string> matched_names(const TableReader& reader, const Encoding& encoding,
                                       const Console& console);

/// What the model needs in each column of those `names`.
std::vector<Expectation> expectations(const std::vector<std::string>& names,
                                      const Encoding& encoding, bool with_targets);

}  // namespace dubito
