#include "inference/laplace_plan.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"

namespace dubito {
namespace {

// A symmetric matrix takes seconds to decompose at the first side, and minutes at the second.
constexpr Index quick_side = 1'200;
constexpr Index longest_side = 5'000;

/// Of a full block, whose Jacobian may have to be held.
constexpr Index most_elements = 20'000;

Members select(const LeastSquares& problem, bool last_only, bool locating) {
  Members members;
  for (std::size_t i = 0; i < problem.unknowns.size(); ++i) {
    const Unknown& unknown = problem.unknowns[i];
    if (unknown.locates == locating && (unknown.last || !last_only)) members.push_back(i);
  }
  return members;
}

bool full_fits(const LeastSquares& problem, const Members& members, Index rows, Index side) {
  Index lines = 0;
  for (const Value& term : problem.location_terms) {
    lines += type_of(term).size() * (term.per_row() ? rows : 1);
  }
  return size_of(problem, members) <= most_elements && full_side(problem, members, lines) <= side;
}

bool full_is_quick(const Mode& mode, const Members& members) {
  return full_fits(mode.problem, members, mode.request.traits.rows, quick_side) &&
         full_jacobian(mode, members).has_every_row();
}

/// The layers that get a Kronecker block. Their unknowns leave `rest`.
std::vector<LinearLayer> take_layers(const Mode& mode, Members& rest, Index side) {
  const auto take = [&](std::size_t unknown, Index lines) {
    return suits_kronecker(mode, unknown, lines) && std::erase(rest, unknown) > 0;
  };
  std::vector<LinearLayer> layers;
  for (LinearLayer layer : mode.problem.layers) {
    if (std::max(layer.fan_in, layer.products[0].shape().back()) > side) continue;
    if (!take(layer.weights, layer.fan_in)) continue;
    if (layer.bias && !take(*layer.bias, 1)) layer.bias.reset();
    layers.push_back(layer);
  }
  return layers;
}

/// Gives the smallest unknowns one full block while that is quick, and the others a diagonal one.
/// Returns whether any had the full one.
bool add_remainder(Curvature& curvature, const Mode& mode, Members members) {
  const auto size = [&](std::size_t i) { return std::pair(mode.problem.unknowns[i].size(), i); };
  std::ranges::sort(members, {}, size);
  Members large;
  while (size_of(mode.problem, members) > (curvature.kind == "diagonal" ? 0 : quick_side)) {
    large.push_back(members.back());
    members.pop_back();
  }
  if (!members.empty()) curvature.blocks.push_back(full_block(mode, members));
  if (!large.empty()) curvature.blocks.push_back(diagonal_block(mode, large));
  return !members.empty();
}

std::string in_bytes(double bytes) {
  return bytes < 1e12 ? fmt::format("{:.1f} GB", bytes / 1e9)
                      : fmt::format("{:.1f} TB", bytes / 1e12);
}

}  // namespace

void require_feasible(const LeastSquares& problem, Index rows, const std::string& kind,
                      bool last_only) {
  const Members members = select(problem, last_only, /*locating=*/true);
  if (last_only && members.empty()) {
    fail("laplace: layers is last, but every weight feeds another layer or step. Use layers all.");
  }
  if (kind != "full" || full_fits(problem, members, rows, longest_side)) return;
  const Index size = size_of(problem, members);
  fail(
      "laplace: a full Hessian of {} would take {}, and the limit is {}. Use curvature kronecker "
      "or diagonal{}.",
      counted(size, "weight"), in_bytes(8 * static_cast<double>(size) * static_cast<double>(size)),
      counted(longest_side, "weight"), last_only ? "" : ", or layers last");
}

Curvature curvature_at(const Mode& mode, const std::string& kind, bool last_only) {
  Curvature curvature{.kind = kind, .blocks = {}};
  Members members = select(mode.problem, last_only, /*locating=*/true);
  if (kind == "auto") {
    curvature.kind = members.empty() || full_is_quick(mode, members) ? "full" : "kronecker";
  }
  if (curvature.kind == "full") {
    if (!members.empty()) curvature.blocks.push_back(full_block(mode, members));
  } else {
    if (curvature.kind == "kronecker") {
      const Index side = kind == "auto" ? 2 * quick_side : longest_side;
      curvature.blocks = kronecker_blocks(mode, take_layers(mode, members, side));
    }
    const bool factored = !curvature.blocks.empty();
    const bool any_full = add_remainder(curvature, mode, members);
    // With no layer to factor, the record says what the unknowns did get.
    const bool all_full = any_full && curvature.blocks.size() == 1;
    if (!factored) curvature.kind = all_full ? "full" : "diagonal";
  }
  add_remainder(curvature, mode, select(mode.problem, last_only, /*locating=*/false));
  return curvature;
}

}  // namespace dubito
