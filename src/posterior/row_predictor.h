#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "posterior/contents.h"

namespace dubito {

/// Some values of a posterior, kept compiled for one row at a time, since compiling them costs more
/// than the row does. Threads may share it. The posterior must outlive it.
class RowPredictor {
 public:
  static std::unique_ptr<RowPredictor> make(const PosteriorContents& posterior,
                                            std::vector<Value> outputs);
  virtual ~RowPredictor() = default;

  /// What evaluate_draws would give, or nothing if the inputs are neither one row, nor a few of a
  /// large network.
  virtual std::optional<std::vector<Tensor>> evaluate(const Data& inputs,
                                                      const DrawOptions& options) = 0;
};

}  // namespace dubito
