#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "posterior/contents.h"

namespace dubito {

/// Some values of a posterior, kept compiled, since compiling them can cost more than hundreds of
/// rows do. Threads may share it. The posterior must outlive it.
class RowPredictor {
 public:
  static std::unique_ptr<RowPredictor> make(const PosteriorContents& posterior,
                                            std::vector<Value> outputs);
  virtual ~RowPredictor() = default;

  /// What evaluate_draws would give, or nothing for no rows or many of a large network. A few go
  /// one at a time or as one tile, whichever the graph says is quicker.
  virtual std::optional<std::vector<Tensor>> evaluate(const Data& inputs,
                                                      const DrawOptions& options) = 0;
};

}  // namespace dubito
