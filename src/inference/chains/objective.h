#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "algorithms/algorithm.h"
#include "backend/backend.h"
#include "inference/recipe.h"
#include "model/log_joint.h"

namespace dubito {

/// A parameter's place in the flat vector.
struct Segment {
  Parameter parameter;
  Index offset = 0;
  Index size = 0;

  template <class Vector>
  auto in(Vector& flat) const {
    return std::span(flat).subspan(offset, size);
  }
};

/// A log joint compiled for one block: for its batches, and with the gradients of its parameters
/// alone. All chains share it.
template <class T>
struct Problem {
  /// The recipe must outlive it.
  Problem(const LogJoint& joint, const Data& all_data, const Recipe& block,
          const std::string& device, bool bfloat16 = false);

  /// From what one run gives, for a chain that fits `all_rows`.
  [[nodiscard]] static Density density(double global_term, double row_total, Index batch_rows,
                                       double all_rows);

  const Recipe& recipe;
  Index rows;
  Index batch;
  Index size = 0;
  bool has_row_term = false;
  std::vector<Segment> segments;
  std::unique_ptr<const Compiled<T>> compiled;  ///< Its output is the global term.
};

/// N/n.
inline double row_weight(double all_rows, Index batch_rows) {
  return all_rows / static_cast<double>(std::max<Index>(batch_rows, 1));
}

/// Where a chain holds a parameter. An algorithm may swap the vector's storage at any step.
template <class T>
struct Place {
  AlignedVector<T>* position = nullptr;
  const Segment* segment = nullptr;

  [[nodiscard]] std::span<T> values() const { return segment->in(*position); }
};

template <class T>
using Places = std::map<std::string, Place<T>>;

/// For a problem that moves every parameter, and so reads none from a chain.
template <class T>
Places<T> unheld_places(const Problem<T>& problem) {
  Places<T> places;
  for (const Segment& segment : problem.segments) places[segment.parameter.name].segment = &segment;
  return places;
}

/// One chain's view of a Problem as a function of a flat vector.
template <class T>
class Objective final : public Target<T> {
 public:
  /// The chain fits `rows` rows, which may be fewer than the problem has. The parameters of other
  /// blocks are read from their `places` at each call.
  Objective(const Problem<T>& problem, const Places<T>& places, Index rows, int threads);

  Density gradient(std::span<const T> position, const StepContext& context,
                   std::span<T> gradient) override;
  void row_densities(std::span<const T> position, const StepContext& context,
                     std::span<double> densities) override;
  [[nodiscard]] double rows() const override;
  [[nodiscard]] std::vector<double> prior_scales() const override;
  [[nodiscard]] std::vector<Shape> shapes() const override;

 private:
  void bind(std::span<const T> position);

  const Problem<T>& problem_;
  Index rows_;
  std::unique_ptr<Runner<T>> runner_;

  /// For each global variable. The block's own have no position, and the row weight no segment.
  std::vector<Place<T>> sources_;
  T row_weight_ = 0;
  std::vector<T> row_terms_;
};

}  // namespace dubito
