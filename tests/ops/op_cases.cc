#include <cmath>
#include <numbers>
#include <numeric>

#include "ops/families/forest.h"
#include "ops/families/grouped_conv.h"
#include "ops/internal.h"
#include "ops/op_case.h"
#include "ops/resample.h"

namespace dubito {
namespace {

using namespace reference;  // NOLINT(google-build-using-namespace)
using Cases = std::vector<OpCase>;

Argument global(Shape shape) { return {.shape = std::move(shape), .per_row = false}; }

double rectify(double x) { return std::max(x, 0.0); }
double logistic(double x) { return 1 / (1 + std::exp(-x)); }

void add_unary(Cases& cases) {
  const auto add = [&](const std::string& name, Value (*op)(const Value&),
                       double (*function)(double), double low = -3) {
    for (const bool per_row : {true, false}) {
      cases.push_back({name + (per_row ? "_rows" : "_global"),
                       {{.shape = {3, 7}, .per_row = per_row, .low = low, .high = 3}},
                       [op](Values v) { return op(v[0]); },
                       [function](Arrays a) { return map(a[0], function); }});
    }
  };
  // clang-format off
  add("negate", operator-, [](double x) { return -x; });
  add("abs", abs, std::fabs);
  add("square", square, [](double x) { return x * x; });
  add("sqrt", sqrt, std::sqrt, 0.1);
  add("exp", exp, std::exp);
  add("log", log, std::log, 0.1);
  add("log1p", log1p, std::log1p, -0.9);
  add("lgamma", lgamma, std::lgamma, 0.1);
  add("relu", relu, rectify);
  add("tanh", tanh, std::tanh);
  add("sigmoid", sigmoid, logistic);
  add("softplus", softplus, [](double x) { return std::log1p(std::exp(x)); });
  add("silu", silu, [](double x) { return x * logistic(x); });
  add("elu", elu, [](double x) { return x > 0 ? x : std::expm1(x); });
  add("leaky_relu", [](const Value& x) { return leaky_relu(x, 0.2); },
      [](double x) { return x > 0 ? x : 0.2 * x; });
  add("gelu", gelu, [](double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  });
  // clang-format on
}

void add_binary(Cases& cases) {
  const std::vector<std::vector<Argument>> pairs{{{.shape = {3, 5}}, {.shape = {3, 5}}},
                                                 {{.shape = {3, 5}}, global({5})},
                                                 {global({4, 1}), {.shape = {2, 1, 3}}},
                                                 {{.shape = {2, 3, 4, 2}}, {.shape = {3, 1, 2}}},
                                                 {{.shape = {}}, global({})},
                                                 {global({19}), global({})},
                                                 {global({2, 1, 17}), global({3, 1})}};
  const auto add = [&](const std::string& name, Value (*op)(const Value&, const Value&),
                       const std::function<double(double, double)>& function) {
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      std::vector<Argument> arguments = pairs[i];
      if (name == "divide") arguments[1].low = 0.5;
      cases.push_back({name + "_" + std::to_string(i), arguments,
                       [op](Values v) { return op(v[0], v[1]); },
                       [function](Arrays a) { return zip(a[0], a[1], function); }});
    }
  };
  add("add", operator+, std::plus());
  add("subtract", operator-, std::minus());
  add("multiply", operator*, std::multiplies());
  add("divide", operator/, std::divides());
  add("maximum", maximum, [](double a, double b) { return std::max(a, b); });
  add("greater", greater, [](double a, double b) { return a > b ? 1 : 0; });
  add(
      "equal", [](const Value& a, const Value& b) { return equal(relu(a), relu(b)); },
      [](double a, double b) { return rectify(a) == rectify(b) ? 1 : 0; });
  add("where_positive", where_positive, [](double a, double b) { return b > 0 ? a : 0; });
  add("minimum", minimum, [](double a, double b) { return std::min(a, b); });
}

double log_total_exp(const std::vector<double>& line) {
  double sum = 0;
  for (const double value : line) sum += std::exp(value);
  return std::log(sum);
}

Array log_shares(const Array& x, Index axis) {
  return zip(x, reduce(x, axis, log_total_exp), std::minus());
}

void add_reductions(Cases& cases) {
  const auto add = [&](const std::string& name, Value (*op)(const Value&, Index),
                       const std::function<Array(const Array&, Index)>& function) {
    for (const Index axis : {0, 1, -1}) {
      for (const bool per_row : {true, false}) {
        cases.push_back({name + "_" + std::to_string(axis + 1) + (per_row ? "_rows" : "_global"),
                         {{.shape = {2, 3, 19}, .per_row = per_row}},
                         [=](Values v) { return op(v[0], axis); },
                         [=](Arrays a) { return function(a[0], (axis + 3) % 3); }});
      }
    }
  };
  const auto along = [](const Fold& fold) {
    return [fold](const Array& x, Index axis) { return reduce(x, axis, fold); };
  };
  add("sum", sum, along(total));
  add("mean", mean, along(average));
  add("max", max, along(largest));
  add("log_sum_exp", log_sum_exp, along(log_total_exp));
  add("log_softmax", log_softmax, log_shares);
  add("softmax", softmax, [](const Array& x, Index axis) {
    return map(log_shares(x, axis), [](double value) { return std::exp(value); });
  });

  const auto number = [](double value) {
    return tabulate({}, [=](const Shape&) { return value; });
  };
  cases.push_back({"sum_and_mean_of_all",
                   {{.shape = {3, 5}}, global({33})},
                   [](Values v) { return sum(v[0]) * mean(v[1]); },
                   [=](Arrays a) { return number(total(a[0].values) * average(a[1].values)); }});
  cases.push_back({"squared_distance",
                   {global({5, 7}), global({})},
                   [](Values v) { return squared_distance(v[0], v[1]); },
                   [=](Arrays a) {
                     const auto gap = [](double x, double c) { return (x - c) * (x - c); };
                     return number(total(zip(a[0], a[1], gap).values));
                   }});
}

void add_lookups(Cases& cases) {
  cases.push_back({"reshape",
                   {{.shape = {2, 3}}},
                   [](Values v) {
                     return reshape(flatten(v[0]), {3, 2});
                   },
                   [](Arrays a) { return a[0]; }});
  for (const int kind : {0, 1, 2, 3}) {
    const Argument index{
        .shape = {4}, .per_row = kind / 2 == 0, .low = 0, .high = 5, .index = true};
    cases.push_back({"gather_" + std::to_string(kind),
                     {{.shape = {5, 3}, .per_row = kind % 2 == 0}, index},
                     [](Values v) { return gather(v[0], v[1]); },
                     [](Arrays a) { return lookup(a[0], a[1]); }});
  }
  const Argument whole{.shape = {3}, .per_row = true, .low = 0, .high = 7, .index = true};
  for (const Index width : {3, 4}) {
    const auto by_tents = [width](Arrays a) {
      return tabulate({3, width}, [&](const Shape& at) {
        const double place = std::clamp(0.9 * a[1].values[at[0]] - 0.5, 0.0, 4.0);
        double sum = 0;
        for (Index line = 0; line < 5; ++line)
          sum += std::max(1 - std::abs(place - static_cast<double>(line)), 0.0) *
                 a[0].at({line, at[1]});
        return sum;
      });
    };
    cases.push_back({"interpolate_" + std::to_string(width),
                     {global({5, width}), whole},
                     [](Values v) { return interpolate(v[0], stop_gradient(0.9 * v[1] - 0.5)); },
                     by_tents});
  }
  const Forest stump{.splits = {1, 2.5, Forest::leaf, 0, Forest::leaf, 0}, .leaves = {3, -4}};
  cases.push_back({"forest",
                   {whole},
                   [stump](Values v) { return forest_sum(stump, v[0], 2); },
                   [](Arrays a) {
                     return tabulate({1},
                                     [&](const Shape&) { return a[0].values[1] > 2.5 ? -8 : 6; });
                   }});
}

void add_permutations(Cases& cases) {
  // A band of the transposing copy is 16 wide.
  for (const Shape& shape : std::vector<Shape>{{2, 3, 1, 5}, {17, 2, 3}}) {
    Shape order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    while (std::ranges::next_permutation(order).found) {
      Shape lengths;
      for (const Index axis : order) lengths.push_back(shape[axis]);
      const auto expected = [=](Arrays a) {
        return tabulate(lengths, [&](const Shape& place) {
          Shape from(place.size());
          for (std::size_t k = 0; k < place.size(); ++k) from[order[k]] = place[k];
          return a[0].at(from);
        });
      };
      cases.push_back({"permute_" + to_string(order),
                       {{.shape = shape, .per_row = cases.size() % 3 > 0}},
                       [=](Values v) { return permute(v[0], order); },
                       expected});
    }
  }
}

void add_choices(Cases& cases) {
  const auto bent = [](const Array& x) { return map(x, [](double v) { return std::tanh(v); }); };
  // The rows take both sides, only the first, or only the second.
  for (const auto& [low, high] : {std::pair{-2.0, 2.0}, {0.5, 2.0}, {-2.0, -0.5}}) {
    const std::vector<Argument> arguments{
        {.low = low, .high = high}, {.shape = {2, 3}}, {.shape = {2, 3}}, global({3})};
    cases.push_back({"choose_from_" + std::to_string(low) + "_to_" + std::to_string(high),
                     arguments,
                     [](Values v) { return choose(v[0], tanh(v[1]) * v[3], tanh(v[2]) + v[3]); },
                     [=](Arrays a) {
                       return a[0].values[0] > 0 ? zip(bent(a[1]), a[3], std::multiplies())
                                                 : zip(bent(a[2]), a[3], std::plus());
                     }});
  }
  cases.push_back({"choose_within_choose",
                   {{}, {}, {.shape = {5}}},
                   [](Values v) {
                     const Value shared = tanh(v[2]);
                     return choose(v[0], choose(-v[1], tanh(shared), v[2]), shared);
                   },
                   [=](Arrays a) {
                     if (a[0].values[0] <= 0) return bent(a[2]);
                     return a[1].values[0] < 0 ? bent(bent(a[2])) : a[2];
                   }});
}

void add_resamplings(Cases& cases) {
  for (const Shape& entries : std::vector<Shape>{{3, 0, 0, 2, 3}, {1, 2}}) {
    cases.push_back({"taken_" + to_string(entries),
                     {{.shape = {2, 4, 3}}},
                     [=](Values v) { return taken(v[0], 1, entries); },
                     [=](Arrays a) {
                       return tabulate({2, std::ssize(entries), 3}, [&](const Shape& at) {
                         return a[0].at({at[0], entries[at[1]], at[2]});
                       });
                     }});
  }
  const std::vector<Taps> taps{{{3, 0.25}, {0, -2}, {1, 1}}, {}, {{2, 1}}};
  cases.push_back({"resampled",
                   {{.shape = {2, 3, 4}}},
                   [=](Values v) { return resampled(v[0], 2, taps); },
                   [=](Arrays a) {
                     return tabulate({2, 3, 3}, [&](const Shape& at) {
                       double sum = 0;
                       for (const auto& [entry, weight] : taps[at[2]])
                         sum += weight * a[0].at({at[0], at[1], entry});
                       return sum;
                     });
                   }});
}

void add_products(Cases& cases) {
  const auto plain = [](Arrays a) { return product(a[0], a[1]); };
  const auto multiply = [](Values v) { return matmul(v[0], v[1]); };
  cases.push_back({"matmul_global", {global({3, 5}), global({5, 4})}, multiply, plain});
  cases.push_back({"matmul_by_rows", {{.shape = {5}}, {.shape = {5, 4}}}, multiply, plain});
  cases.push_back(
      {"dot", {{.shape = {2, 9}}, global({9})}, [](Values v) { return dot(v[0], v[1]); }, plain});
  for (const Shape& sizes : std::vector<Shape>{{1, 1}, {13, 50}, {131, 7}, {2, 3, 17}}) {
    const Shape x(sizes.begin(), sizes.end() - 1);
    const std::vector<Argument> arguments{
        {.shape = x}, global({x.back(), sizes.back()}), global({sizes.back()})};
    const std::string suffix = "_" + std::to_string(sizes.back());
    const auto biased = [=](Arrays a) { return zip(plain(a), a[2], std::plus()); };
    cases.push_back({"matmul" + suffix, arguments, multiply, plain});
    cases.push_back({"matmul_relu" + suffix, arguments, [=](Values v) { return relu(multiply(v)); },
                     [=](Arrays a) { return map(plain(a), rectify); }});
    cases.push_back(
        {"bias_matmul" + suffix, arguments, [=](Values v) { return v[2] + multiply(v); }, biased});
    cases.push_back({"matmul_bias_relu_bias" + suffix, arguments,
                     [=](Values v) { return relu(multiply(v) + v[2]) + v[2]; },
                     [=](Arrays a) { return zip(map(biased(a), rectify), a[2], std::plus()); }});
  }
}

void add_windows(Cases& cases) {
  struct Geometry {
    Shape image;
    Shape filters;
    Sliding sliding;
  };
  const std::vector<Geometry> geometries{
      {{8, 8, 1}, {5, 5, 1, 6}, {.padding = {2, 2}}},
      {{7, 9, 3}, {3, 2, 3, 7}, {}},
      {{9, 10, 2}, {2, 3, 2, 13}, {.stride = {2, 3}, .padding = {1, 2}}},
      {{3, 2, 5}, {1, 1, 5, 1}, {}}};
  const auto halve = [](const Array& x) { return pool(x, {2, 2}, {.stride = {2, 2}}, largest); };
  for (std::size_t i = 0; i < geometries.size(); ++i) {
    const Geometry& g = geometries[i];
    const std::vector<Argument> arguments{
        {.shape = g.image}, global(g.filters), global({g.filters[3]})};
    const auto add = [&](const std::string& name, auto build, auto expected) {
      cases.push_back({name + "_" + std::to_string(i), arguments, build, expected});
    };
    const auto conv = [g](Values v) { return conv2d(v[0], v[1], g.sliding); };
    const auto plain = [g](Arrays a) { return convolve(a[0], a[1], g.sliding); };
    const auto biased = [=](Arrays a) { return zip(plain(a), a[2], std::plus()); };
    const auto whole = [=](Arrays a) { return halve(map(biased(a), rectify)); };
    const std::array<Index, 2> window{g.filters[0], g.filters[1]};
    // clang-format off
    add("conv", conv, plain);
    add("conv_bias", [=](Values v) { return conv(v) + v[2]; }, biased);
    add("conv_relu", [=](Values v) { return relu(conv(v)); },
        [=](Arrays a) { return map(plain(a), rectify); });
    add("conv_pool_bias", [=](Values v) { return max_pool(conv(v), 2) + v[2]; },
        [=](Arrays a) { return halve(biased(a)); });
    add("conv_bias_relu_pool", [=](Values v) { return max_pool(relu(conv(v) + v[2]), 2); }, whole);
    add("conv_bias_pool_relu", [=](Values v) { return relu(max_pool(conv(v) + v[2], 2)); }, whole);
    add("max_pool", [=](Values v) { return max_pool(v[0], window, g.sliding); },
        [=](Arrays a) { return pool(a[0], window, g.sliding, largest); });
    add("average_pool", [=](Values v) { return average_pool(v[0], window, g.sliding); },
        [=](Arrays a) { return pool(a[0], window, g.sliding, average); });
    // clang-format on
  }
}

/// Groups are a plain convolution whose filters are 0 outside their own group's channels.
void add_groups(Cases& cases) {
  const Sliding sliding{.stride = {2, 1}, .padding = {1, 2}};
  for (const Shape& sizes : std::vector<Shape>{{2, 3, 7}, {5, 1, 1}, {3, 1, 2}}) {
    const Index groups = sizes[0];
    const Index channels = sizes[1];
    const Index filters = sizes[2];
    const auto expected = [=](Arrays a) {
      Array whole(Shape{3, 2, groups * channels, groups * filters});
      for (Index line = 0; line < 6 * groups * channels; ++line) {
        const Index own_line = line / (groups * channels) * channels + line % channels;
        for (Index k = 0; k < groups * filters; ++k) {
          const bool sees = line / channels % groups == k / filters;
          if (sees)
            whole.values[line * groups * filters + k] =
                a[1].values[own_line * groups * filters + k];
        }
      }
      return convolve(a[0], whole, sliding);
    };
    cases.push_back(
        {"grouped_conv_" + std::to_string(groups),
         {{.shape = {5, 4, groups * channels}}, global({3, 2, channels, groups * filters})},
         [=](Values v) { return grouped_conv2d(v[0], v[1], groups, sliding); },
         expected});
  }
}

}  // namespace

const std::vector<OpCase>& op_cases() {
  static const Cases cases = [] {
    Cases all;
    for (const auto add :
         {add_unary, add_binary, add_reductions, add_lookups, add_permutations, add_choices,
          add_resamplings, add_products, add_windows, add_groups, add_maths}) {
      add(all);
    }
    return all;
  }();
  return cases;
}

}  // namespace dubito
