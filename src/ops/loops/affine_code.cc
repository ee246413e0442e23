// Finds steps that are affine in their state: s' = A s + b, with A and b free of it. Every
// gradient's is, and so are ARMA's and GARCH's. A and b can then be had for many steps at once.

#include <algorithm>
#include <utility>

#include "kernels/table.h"
#include "ops/loops/scalar_code.h"

namespace dubito {
namespace {

class AffineForms {
 public:
  AffineForms(ScalarCode& code, std::size_t states) : code_(code), states_(states) {}

  /// None if a next value is not affine.
  std::optional<std::vector<StepNumbers>> of_nexts() && {
    const Index count = std::ssize(code_.numbers);
    one_ = code_.append({Kind::one});
    forms_.resize(count);
    for (std::size_t k = 0; const StepNumbers& state : code_.states) {
      for (const Index n : state) forms_[n].emplace(states_ + 1)[k++] = one_;
    }
    for (Index n = 0; n < count; ++n) {
      if (!forms_[n]) forms_[n] = form_of(n);
    }
    std::vector<StepNumbers> rows;
    for (const StepNumbers& next : code_.nexts) {
      for (const Index n : next) {
        if (!forms_[n]) return std::nullopt;
        rows.push_back(*forms_[n]);
      }
    }
    return rows;
  }

 private:
  using Kind = StepNumber::Kind;
  using Binary = kernels::Binary;

  [[nodiscard]] bool is_free(Index n) const {
    return forms_[n] && std::all_of(forms_[n]->begin(), forms_[n]->end() - 1,
                                    [](Index factor) { return factor == 0; });
  }

  Index combined(Binary function, Index a, Index b) {
    const bool adds = function == Binary::add || function == Binary::subtract;
    if (adds && b == 0) return a;
    if (a == 0 && function != Binary::subtract) return adds ? b : 0;
    if (a == one_ && function == Binary::multiply) return b;
    return code_.append({Kind::binary, a, b, static_cast<Index>(function)});
  }

  std::optional<StepNumbers> form_of(Index n) {
    auto [kind, a, b, detail] = code_.numbers[n];
    StepNumbers form(states_ + 1);
    if (std::ranges::all_of(code_.reads(n), [&](Index m) { return is_free(m); })) {
      form.back() = n;
      return form;
    }
    if (kind == Kind::copy) return forms_[a];
    auto function = static_cast<Binary>(detail);
    if (kind == Kind::unary && static_cast<kernels::Unary>(detail) == kernels::Unary::negate) {
      function = Binary::subtract;
      b = std::exchange(a, 0);
    } else if (kind != Kind::binary) {
      return std::nullopt;
    }
    if (function == Binary::multiply && is_free(a)) std::swap(a, b);
    const bool adds = function == Binary::add || function == Binary::subtract;
    const bool scales = function == Binary::multiply || function == Binary::divide ||
                        function == Binary::where_positive || function == Binary::tanh_slope ||
                        function == Binary::sigmoid_slope;
    if (!forms_[a] || !forms_[b] || !(adds || (scales && is_free(b)))) return std::nullopt;
    for (std::size_t k = 0; k < form.size(); ++k)
      form[k] = combined(function, (*forms_[a])[k], adds ? (*forms_[b])[k] : b);
    return form;
  }

  ScalarCode& code_;
  std::size_t states_;
  Index one_ = 0;
  std::vector<std::optional<StepNumbers>> forms_;  ///< The factor of each state, then the rest.
};

}  // namespace

void find_affine_rows(ScalarCode& code) {
  std::size_t states = 0;
  for (const StepNumbers& state : code.states) states += state.size();
  if (states > most_affine_states) return;
  code.affine_rows = AffineForms(code, states).of_nexts().value_or(std::vector<StepNumbers>());
}

}  // namespace dubito
