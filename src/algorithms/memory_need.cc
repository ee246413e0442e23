#include "algorithms/memory_need.h"

namespace dubito {
namespace algorithms {
namespace {

/// Counts in vectors as long as the position, and in doubles.
struct Count {
  double size;
  double vector;

  [[nodiscard]] MemoryNeed vectors(double state, double step = 0) const {
    return {state * vector, step * vector};
  }

  /// A dense mass has a direction for each element, and two matrices of products. Finding its axes
  /// takes several more.
  [[nodiscard]] MemoryNeed hamiltonian(const Adaptation& adaptation, double step) const {
    if (!adaptation.dense) return vectors(7, step);
    const double matrix = size * size * sizeof(double);
    return {(7 + size) * vector + 2 * matrix, step * vector + 6 * matrix};
  }

  MemoryNeed operator()(const Langevin& /*kind*/) const { return vectors(2); }
  MemoryNeed operator()(const Sghmc& /*kind*/) const { return vectors(3); }
  MemoryNeed operator()(const AdaptiveSghmc& /*kind*/) const { return vectors(6); }
  MemoryNeed operator()(const Adam& /*kind*/) const { return vectors(4); }
  MemoryNeed operator()(const ScaleFreeAdam& /*kind*/) const { return vectors(5); }
  MemoryNeed operator()(const Gibbs& /*kind*/) const { return vectors(1); }
  MemoryNeed operator()(const UserSampler& /*kind*/) const { return vectors(3, 2); }
  MemoryNeed operator()(const Metropolis& /*kind*/) const {
    return {4 * vector + 4 * size * sizeof(double), 0};
  }

  // A point of a trajectory has three vectors, and so has each stretch of a tree.
  MemoryNeed operator()(const Hmc& hmc) const { return hamiltonian(hmc.adaptation, 3 * 3); }
  MemoryNeed operator()(const Nuts& nuts) const {
    return hamiltonian(nuts.adaptation, 3 * (5 + static_cast<double>(nuts.depth)));
  }
};

}  // namespace
}  // namespace algorithms

MemoryNeed memory_need(const Algorithm& algorithm, Index size, Index element_bytes) {
  const auto elements = static_cast<double>(size);
  return std::visit(algorithms::Count{elements, elements * static_cast<double>(element_bytes)},
                    algorithm);
}

}  // namespace dubito
