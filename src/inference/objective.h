#pragma once

#include <span>
#include <vector>

#include "algorithms/algorithm.h"
#include "graph/executor.h"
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

/// A log joint compiled for batches of up to `most_rows`, shared by all chains.
template <class T>
struct Problem {
  Problem(const LogJoint& joint, const Data& all_data, Index most_rows);

  Data data;
  Index rows;
  Index batch;
  Index size = 0;
  std::vector<Segment> segments;
  Program<T> program;
};

/// One chain's view of a Problem as a function of a flat vector.
template <class T>
class Objective final : public Target<T> {
 public:
  /// The chain fits `rows` rows, which may be fewer than the problem has.
  Objective(const Problem<T>& problem, Index rows, int threads);

  Density gradient(std::span<const T> position, const Tick& tick, std::span<T> gradient) override;
  [[nodiscard]] double rows() const override;
  [[nodiscard]] std::vector<double> prior_scales() const override;

 private:
  const Problem<T>& problem_;
  Index rows_;
  Executor<T> executor_;
  std::vector<const Segment*> sources_;  ///< For each global variable; null for the row weight.
  T row_weight_ = 0;
};

}  // namespace dubito
