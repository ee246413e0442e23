#pragma once

#include <string>
#include <vector>

#include "dubito/posterior.h"

namespace dubito {

struct Relevance {
  std::string column;
  double share = 0;  ///< They sum to 1.
};

/// A table's columns by how far the location or the logits move when one takes its value from
/// another row, strongest first. Empty for any other model, or one of thousands of columns.
std::vector<Relevance> rank_inputs(const Posterior& posterior);

/// A heading and a line for each of the first columns; or nothing, if there are none.
std::string describe_relevance(const std::vector<Relevance>& ranking);

}  // namespace dubito
