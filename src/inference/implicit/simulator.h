#pragma once

#include "inference/recipe.h"

namespace dubito {

/// A model as a source of rows that a critic can read, with no use of its likelihood. A row is one
/// vector: the observed sites, and then the inputs.
class Simulator {
 public:
  /// Throws InputError, in the name of `method`, unless the model can be run forwards and all that
  /// it observes is per row. The request must outlive it.
  Simulator(const Request& request, const std::string& method);

  /// The global latents, in the model's order.
  [[nodiscard]] const std::vector<const Site*>& parameters() const { return parameters_; }

  [[nodiscard]] Value real_row() const;

  /// A row with the same inputs, whose other sites are drawn from `stream`. The parameters that
  /// `values` lacks stay the model's own.
  [[nodiscard]] Value simulated_row(Bindings values, const std::string& stream) const;

  /// The elements of a row that are not inputs.
  [[nodiscard]] Index outcome_size() const { return outcome_size_; }

  /// A row's numbers as [count, size], on a fixed sample of up to `rows` of the data's rows, for
  /// each of `draws` values of the global variables.
  [[nodiscard]] Tensor compute_rows(const Value& row, Index rows, Index draws, Data globals) const;

 private:
  [[nodiscard]] std::vector<Value> outcomes(const Bindings& values) const;
  [[nodiscard]] Value with_inputs(std::vector<Value> parts) const;

  const Request& request_;
  std::vector<const Site*> parameters_;
  Index outcome_size_ = 0;
};

/// The mean and deviation of each column of a sample [count, size], with its outer hundredths
/// pulled in so that long tails do not decide them. A constant column has the deviation 1.
struct ColumnScales {
  explicit ColumnScales(const Tensor& sample);

  [[nodiscard]] Value standardised(const Value& row) const;

  std::vector<double> means;
  std::vector<double> deviations;
};

}  // namespace dubito
