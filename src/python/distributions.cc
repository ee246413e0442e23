#include "dubito/distributions.h"

#include <array>

#include "distributions/family.h"
#include "dubito/cumulative.h"
#include "python/bindings.h"

namespace dubito::python {
namespace {

std::string support_name(const Distribution& distribution) {
  static constexpr std::array names{"real",   "positive", "interval", "simplex",    "ordered",
                                    "binary", "classes",  "counts",   "correlation"};
  return names.at(static_cast<std::size_t>(distribution.support()));
}

template <class>
using AsOperand = const Operand&;

/// `names` are those of the parameters.
template <class... Parameters, class... Names>
void bind_family(nb::module_& distributions, const char* name, Distribution (*make)(Parameters...),
                 const char* help, Names... names) {
  distributions.def(
      name, [make](AsOperand<Parameters>... values) { return make(values...); }, nb::arg(names)...,
      help);
}

void bind_forms(nb::module_& distributions) {
  using Bound = std::optional<Operand>;
  const auto bounded = [&](const char* name, decltype(&Truncated) make, const char* help) {
    distributions.def(
        name,
        [make](const Distribution& distribution, const Bound& lower, const Bound& upper) {
          const auto value = [](const Bound& bound) {
            return bound ? std::optional(bound->value) : std::nullopt;
          };
          return make(distribution, value(lower), value(upper));
        },
        "distribution"_a, "lower"_a = nb::none(), "upper"_a = nb::none(), help);
  };
  bounded("Truncated", Truncated,
          "The distribution given that its draw lies between the bounds, or on one.");
  bounded("Censored", Censored, "A draw beyond a bound is recorded as that bound.");
  const auto with_zeros = [&](const char* name, decltype(&Hurdle) make, const char* help) {
    distributions.def(
        name,
        [make](const Operand& probability, const Distribution& distribution) {
          return make(probability, distribution);
        },
        "probability"_a, "distribution"_a, help);
  };
  with_zeros("ZeroInflated", ZeroInflated,
             "0 with that probability, and otherwise a draw, which may be 0 too.");
  with_zeros("Hurdle", Hurdle, "0 with that probability, and otherwise a draw that is not 0.");
}

void bind_cumulative(nb::module_& distributions) {
  const auto at_point = [&](const char* name, decltype(&log_cdf) find, const char* help) {
    distributions.def(
        name,
        [find](const Distribution& distribution, const Operand& x) {
          return find(distribution, x);
        },
        "distribution"_a, "x"_a, help);
  };
  at_point("cdf", cdf, "P(X <= x), for each element of a scalar distribution.");
  at_point("log_cdf", log_cdf, "log P(X <= x), which is accurate far into both tails.");
  at_point("log_survival", log_survival, "log P(X > x), which is accurate far into both tails.");
  distributions.def(
      "log_prob_between",
      [](const Distribution& distribution, const Operand& lower, const Operand& upper) {
        return log_prob_between(distribution, lower, upper);
      },
      "distribution"_a, "lower"_a, "upper"_a,
      "log P(lower < X <= upper): as a factor, the likelihood of a value known only to lie there.");
}

}  // namespace

void bind_distributions(nb::module_ distributions) {
  nb::class_<Distribution>(
      distributions, "Distribution",
      "A family and its parameters, which may be numbers, arrays or values, and broadcast.")
      .def(
          "log_prob", [](const Distribution& self, const Operand& x) { return self.log_prob(x); },
          "x"_a, "The log density of each element, or of each vector if draws are vectors.")
      .def_prop_ro("mean", &Distribution::mean, "Of each element.")
      .def_prop_ro("variance", &Distribution::variance, "Of each element.")
      .def_prop_ro("support", support_name, "Where its draws lie, such as 'real' or 'positive'.")
      .def("sample", &Distribution::sample, "draws"_a, nb::kw_only(), "seed"_a = 0,
           "Independent draws, as [draws, shape...]. The parameters must be constants.")
      .def("__repr__", [](const Distribution& self) {
        return "<dubito.Distribution " + std::string(Family::of(self).name) + ">";
      });
  distributions.def("kl_divergence", kl_divergence, "q"_a, "p"_a,
                    "KL(q || p), or None if dubito knows no closed form.");

  const auto family = [&](const char* name, auto make, const char* help, auto... names) {
    bind_family(distributions, name, make, help, names...);
  };
  family("Normal", Normal, "The Gaussian; scale is its standard deviation.", "location", "scale");
  family("StudentT", StudentT, "Like Normal, with heavier tails.", "degrees_of_freedom", "location",
         "scale");
  family("Cauchy", Cauchy, "StudentT with one degree of freedom.", "location", "scale");
  family("Laplace", Laplace, "The double exponential.", "location", "scale");
  family("Flat", Flat, "An improper prior on the real line, which has no draws or moments.");
  family("HalfNormal", HalfNormal, "The absolute value of Normal(0, scale).", "scale");
  family("HalfStudentT", HalfStudentT, "The absolute value of a centred StudentT.",
         "degrees_of_freedom", "scale");
  family("HalfCauchy", HalfCauchy, "The absolute value of Cauchy(0, scale).", "scale");
  family("HalfFlat", HalfFlat, "Flat on a positive number itself, not on its logarithm.");
  family("LogNormal", LogNormal, "Its logarithm is Normal(location, scale).", "location", "scale");
  family("Exponential", Exponential, "Its mean is 1 / rate.", "rate");
  family("Gamma", Gamma, "Its mean is concentration / rate.", "concentration", "rate");
  family("InverseGamma", InverseGamma, "Its reciprocal is Gamma(concentration, scale).",
         "concentration", "scale");
  family("Weibull", Weibull,
         "A lifetime that exceeds x with the probability exp(-(x / scale) ** concentration).",
         "concentration", "scale");
  family("Uniform", Uniform, "Even between the two bounds.", "lower", "upper");
  family("Beta", Beta, "Between 0 and 1, with the mean alpha / (alpha + beta).", "alpha", "beta");
  family("Dirichlet", Dirichlet, "Over vectors that sum to 1 along the last axis.",
         "concentration");
  family("MultivariateNormal", MultivariateNormal, "Over vectors along the last axis.", "location",
         "covariance");
  family("Bernoulli", Bernoulli, "0 or 1. A probability written as sigmoid(x) is computed from x.",
         "probability");
  family("Binomial", Binomial, "The successes among the trials.", "trials", "probability");
  family("Poisson", Poisson, "A count. A rate written as exp(x) is computed from x.", "rate");
  family("NegativeBinomial", NegativeBinomial,
         "A count whose variance is mean + mean ** 2 / concentration.", "mean", "concentration");
  family("Categorical", Categorical,
         "Over the classes 0 to k - 1, given k logits along the last axis.", "logits");
  family("Implicit", Implicit, "Whatever the value comes to. It has draws but no density.",
         "value");
  family("OrderedLogistic", OrderedLogistic,
         "A class that is at most k with the probability sigmoid(cutpoints[k] - location).",
         "location", "cutpoints");
  family("Multinomial", Multinomial, "How many trials fall in each of k classes, given k logits.",
         "trials", "logits");
  family("BetaBinomial", BetaBinomial,
         "A Binomial whose probability is a draw from Beta(alpha, beta).", "trials", "alpha",
         "beta");
  distributions.def(
      "LKJ", [](Index size, const Operand& concentration) { return LKJ(size, concentration); },
      "size"_a, "concentration"_a,
      "Over correlation matrices: even at a concentration of 1, and nearer the identity above.");
  bind_forms(distributions);
  bind_cumulative(distributions);
  distributions.def(
      "Ordered", Ordered, "each"_a, "length"_a,
      "Independent draws of a continuous scalar distribution, in increasing order.\n\n"
      "With constant parameters of shape [length], each entry has a prior of its own.");
  distributions.def(
      "Mixture",
      [](const Operand& logits, const Distribution& components) {
        return Mixture(logits, components);
      },
      "logits"_a, "components"_a,
      "One of k components [k, rest...], chosen by k logits. The choice is summed out.");
}

}  // namespace dubito::python
