#pragma once

#include <functional>

#include "app/commands.h"
#include "app/examples.h"
#include "dubito/posterior.h"

namespace dubito {

/// A posterior that knows how to read a user's data, and predicts it in bounded memory.
class Predictor {
 public:
  /// The posterior must have an encoding.
  Predictor(Posterior posterior, const DrawOptions& draws);

  /// Checks the query's options and opens its model.
  static Predictor open(const Query& query);

  [[nodiscard]] const Encoding& encoding() const;

  /// As many rows as keep their inputs and one Predictive to some tens of megabytes.
  [[nodiscard]] Index chunk_rows() const;

  [[nodiscard]] Predictive predict(const Examples& examples) const;

  /// Calls `use` with each chunk of the source's rows.
  void read(const DataSource& source, bool with_targets, const Console& console,
            const std::function<void(const Examples&)>& use) const;

 private:
  Posterior posterior_;
  DrawOptions draws_;
};

}  // namespace dubito
