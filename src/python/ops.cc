// Values, their operators, and the functions of dubito/ops.h.

#include "dubito/ops.h"

#include "core/fail.h"
#include "core/shape.h"
#include "python/bindings.h"

namespace dubito::python {
namespace {

using Unary = Value (*)(const Value&);
using Binary = Value (*)(const Value&, const Value&);
using AlongAxis = Value (*)(const Value&, Index);
using Pooling = Value (*)(const Value&, std::array<Index, 2>, const Sliding&);

/// Python's @, which takes a vector on its right too.
Value product(const Value& x, const Value& right) {
  return right.shape().size() == 1 ? dot(x, right) : matmul(x, right);
}

Value sliced(const Value& x, const nb::slice& range, Index axis) {
  const auto [first, last, step, count] = range.compute(x.shape()[axis]);
  if (step != 1) fail("a value can be sliced only in steps of 1, not {}. Use gather.", step);
  return slice(x, first, static_cast<Index>(count), axis);
}

/// Drops the axis.
Value entry_of(const Value& x, Index position, Index axis) {
  Shape shape = x.shape();
  const Index length = shape[axis];
  if (position < -length || position >= length) {
    throw nb::index_error(
        fmt::format("index {} is outside an axis of length {}.", position, length).c_str());
  }
  shape.erase(shape.begin() + axis);
  return reshape(slice(x, (position + length) % length, 1, axis), shape);
}

Value with_new_axis(const Value& x, Index axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + axis, 1);
  return reshape(x, shape);
}

/// Counted from 0, where NumPy counts a negative one from the end and refuses one outside.
Value positions_in(Index length, nb::handle key) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  const nb::object positions = numpy.attr("arange")(length)[numpy.attr("asarray")(key)];
  return nb::cast<Operand>(positions).value;
}

/// NumPy's basic indexing; or a gather, if the key is a value or an array.
Value indexed(Value x, const nb::object& key) {
  const nb::tuple keys = nb::isinstance<nb::tuple>(key) ? nb::tuple(key) : nb::make_tuple(key);
  Index named = 0;
  for (const nb::handle part : keys) named += !part.is_none() && !part.is(nb::ellipsis()) ? 1 : 0;
  Index unnamed = std::ssize(x.shape()) - named;
  if (unnamed < 0) {
    throw nb::index_error(
        fmt::format("there are too many indices for the shape {}, which has no axis of rows.",
                    to_string(x.shape()))
            .c_str());
  }
  Index axis = 0;
  for (const nb::handle part : keys) {
    const std::optional<Operand> index = operand_of(part);
    const bool is_mask =
        nb::module_::import_("numpy").attr("asarray")(part).attr("dtype").equal(nb::str("bool"));
    if (Index position = 0; part.is_none()) {
      x = with_new_axis(x, axis++);
    } else if (part.is(nb::ellipsis())) {
      axis += std::exchange(unnamed, 0);
    } else if (nb::isinstance<nb::slice>(part)) {
      x = sliced(x, nb::borrow<nb::slice>(part), axis++);
    } else if (!is_mask && nb::try_cast(part, position)) {
      x = entry_of(x, position, axis);
    } else if (!is_mask && index && keys.size() == 1) {
      x = gather(x, nb::isinstance<Value>(part) ? index->value : positions_in(x.shape()[0], part));
    } else {
      throw nb::type_error(
          "index a value with whole numbers, slices, None and ..., or with one value or array of "
          "positions.");
    }
  }
  return x;
}

void bind_operator(nb::class_<Value>& value, const std::string& name, Binary op) {
  value.def(("__" + name + "__").c_str(),
            [op](const Value& self, const Operand& other) { return op(self, other); },
            nb::is_operator());
  value.def(("__r" + name + "__").c_str(),
            [op](const Value& self, const Operand& other) { return op(other, self); },
            nb::is_operator());
}

Value truth_of(const Value& x) { return 1 - equal(x, 0); }

void bind_conditions(nb::class_<Value>& value) {
  const auto comparison = [&](const char* name, Binary op) {
    value.def(name, [op](const Value& self, const Operand& other) { return op(self, other); });
  };
  // Not as operators: given anything else, Python would answer == with False, where this raises.
  comparison("__eq__", equal);
  comparison("__ne__", [](const Value& a, const Value& b) { return 1 - equal(a, b); });
  comparison("__lt__", operator<);
  comparison("__le__", operator<=);
  comparison("__gt__", operator>);
  comparison("__ge__", operator>=);
  bind_operator(value, "and",
                [](const Value& a, const Value& b) { return truth_of(a) * truth_of(b); });
  bind_operator(value, "or",
                [](const Value& a, const Value& b) { return maximum(truth_of(a), truth_of(b)); });
  value.def("__invert__", [](const Value& x) { return equal(x, 0); });
}

void bind_value(nb::module_& ops) {
  nb::class_<Value> value(
      ops, "Value",
      "A node of a model's graph. It takes + - * / ** @, comparisons, & | ~ and indexing, as a\n"
      "NumPy array does.\n\n"
      "It is global (a weight, a scale) or per row (an input, an activation). Its shape never\n"
      "includes the row axis.");
  value
      .def(
          "__init__",
          [](Value* self, const Operand& constant) { new (self) Value(constant.value); },
          "constant"_a, "A global constant.")
      .def_prop_ro(
          "shape", [](const Value& x) { return ShapeTuple(nb::tuple(nb::cast(x.shape()))); },
          "The shape of one row.")
      .def_prop_ro("per_row", &Value::per_row, "Whether each row of the data has its own.")
      .def("__neg__", [](const Value& x) { return -x; })
      .def("__abs__", [](const Value& x) { return abs(x); })
      .def("__getitem__", indexed, nb::arg().none())
      .def("__bool__",
           [](const Value& /*x*/) -> bool {
             throw nb::type_error(
                 "a value has no truth until the model runs, so it cannot steer an if. Use where.");
           })
      .def("__repr__", [](const Value& x) {
        return fmt::format("<dubito.Value {}{}>", to_string(x.shape()),
                           x.per_row() ? " per row" : "");
      });
  bind_conditions(value);
  // NumPy then leaves `array * value` to the value.
  value.attr("__array_ufunc__") = nb::none();
  bind_operator(value, "add", operator+);
  bind_operator(value, "sub", operator-);
  bind_operator(value, "mul", operator*);
  bind_operator(value, "truediv", operator/);
  bind_operator(value, "pow", pow);
  bind_operator(value, "matmul", product);
}

void bind_unary(nb::module_& ops) {
  const auto unary = [&](const char* name, Unary op, const char* help) {
    ops.def(
        name, [op](const Operand& x) { return op(x); }, "x"_a, help);
  };
  unary("abs", abs, "|x|");
  unary("square", square, "x * x");
  unary("sqrt", sqrt, "The square root.");
  unary("exp", exp, "e ** x");
  unary("expm1", expm1, "exp(x) - 1, accurate near 0.");
  unary("log", log, "The natural logarithm.");
  unary("log1p", log1p, "log(1 + x), accurate near 0.");
  unary("logit", logit, "The inverse of sigmoid.");
  unary("sin", sin, "The sine of radians.");
  unary("cos", cos, "The cosine of radians.");
  unary("erf", erf, "The error function.");
  unary("lgamma", lgamma, "The logarithm of the gamma function.");
  unary("digamma", digamma, "The derivative of lgamma.");
  unary("relu", relu, "maximum(x, 0)");
  unary("elu", elu, "x if it is positive, and else exp(x) - 1.");
  unary("gelu", gelu, "The Gaussian error linear unit, in its tanh form.");
  unary("silu", silu, "x * sigmoid(x)");
  unary("tanh", tanh, "The hyperbolic tangent.");
  unary("sigmoid", sigmoid, "1 / (1 + exp(-x))");
  unary("softplus", softplus, "log(1 + exp(x))");
  unary("flatten", flatten, "All the elements of a row along one axis.");
  unary("transpose", transpose, "Swap the last two axes.");
  unary("stop_gradient", stop_gradient, "x itself, through which no gradient flows.");
  unary("diagonal", diagonal, "The diagonal of the last two axes.");
  unary("cholesky", cholesky,
        "The lower triangular L with L L' = x; NaN unless x is positive definite.");
  ops.def(
      "leaky_relu", [](const Operand& x, double slope) { return leaky_relu(x, slope); }, "x"_a,
      "slope"_a = 0.01, "x if it is positive, and else slope * x.");
}

void bind_binary(nb::module_& ops) {
  const auto binary = [&](const char* name, Binary op, const char* a, const char* b,
                          const char* help) {
    ops.def(
        name, [op](const Operand& x, const Operand& y) { return op(x, y); }, nb::arg(a), nb::arg(b),
        help);
  };
  binary("maximum", maximum, "a", "b", "The larger, element by element.");
  binary("equal", equal, "a", "b", "a == b");
  binary("minimum", minimum, "a", "b", "The smaller, element by element.");
  binary(
      "gather", gather, "table", "index",
      "The entries of the table's first axis that index names, from 0; NaN where it names none.");
  binary("covariance_matrix", covariance_matrix, "scales", "correlation",
         "Of variables with these standard deviations [n] and this correlation [n, n].");
  ops.def(
      "where",
      [](const Operand& condition, const Operand& a, const Operand& b) {
        return where(condition, a, b);
      },
      "condition"_a, "a"_a, "b"_a,
      "a where the condition is not 0, and else b.\n\n"
      "A NaN or an infinity on the side not taken reaches neither the result nor its gradient.");
  binary("solve_lower", solve_lower, "lower", "b", "The x with L x = b, for each vector b.");
  binary("solve_lower_transposed", solve_lower_transposed, "lower", "b",
         "The x with L' x = b, for each vector b.");
}

void bind_axes(nb::module_& ops) {
  const auto along = [&](const char* name, AlongAxis op, const char* help) {
    ops.def(
        name, [op](const Operand& x, Index axis) { return op(x, axis); }, "x"_a, "axis"_a = -1,
        help);
  };
  along("softmax", softmax, "exp(x), scaled to sum to 1 along the axis.");
  along("log_softmax", log_softmax, "The logarithm of softmax.");
  along("cumulative_sum", cumulative_sum, "Each entry of the axis plus those before it.");

  const auto reduction = [&](const char* name, AlongAxis op, const char* help) {
    ops.def(
        name,
        [op](const Operand& x, std::optional<Index> axis) {
          return axis ? op(x, *axis) : op(flatten(x), 0);
        },
        "x"_a, "axis"_a = nb::none(), help);
  };
  reduction("sum", sum, "The sum over every axis or one. Rows stay apart.");
  reduction("mean", mean, "The mean over every axis or one. Rows stay apart.");
  reduction("max", max, "The largest over every axis or one. Rows stay apart.");
  reduction("log_sum_exp", log_sum_exp, "log(sum(exp(x))) with no overflow. Rows stay apart.");
}

std::vector<Value> unwrapped(const std::vector<Operand>& parts) {
  std::vector<Value> values;
  values.reserve(parts.size());
  for (const Operand& part : parts) values.push_back(part.value);
  return values;
}

void bind_shapes(nb::module_& ops) {
  const auto shaped = [&](const char* name, Value (*op)(const Value&, const Shape&),
                          const char* help) {
    ops.def(
        name, [op](const Operand& x, const ShapeLike& shape) { return op(x, shape_of(shape)); },
        "x"_a, "shape"_a, help);
  };
  shaped("reshape", reshape, "The same elements in another shape.");
  shaped("broadcast_to", broadcast_to, "x repeated to fill the shape, as NumPy broadcasts.");
  ops.def(
      "permute",
      [](const Operand& x, const std::vector<Index>& order) { return permute(x, order); }, "x"_a,
      "order"_a, "Axis k of the result is axis order[k] of x.");
  ops.def(
      "concatenate",
      [](const std::vector<Operand>& parts, Index axis) {
        return concatenate(unwrapped(parts), axis);
      },
      "parts"_a, "axis"_a = -1, "Join values that differ at most in the length of the axis.");
  ops.def(
      "stack", [](const std::vector<Operand>& parts) { return stack(unwrapped(parts)); }, "parts"_a,
      "Join values of one shape along a new first axis.");
  ops.def("identity_matrix", identity_matrix, "size"_a, "Ones on the diagonal, and zeros off it.");
  ops.def(
      "compute", [](const Operand& x) { return compute(x); }, "x"_a,
      "The numbers, in float64, of a value that depends on no site or input.");
}

void bind_images(nb::module_& ops) {
  ops.def(
      "conv2d",
      [](const Operand& image, const Operand& filters, const Pair& stride, const Pair& padding) {
        return conv2d(image, filters, {both(stride), both(padding)});
      },
      "image"_a, "filters"_a, nb::kw_only(), "stride"_a = 1, "padding"_a = 0,
      "Cross-correlate an image [height, width, channels] with filters\n"
      "[height, width, channels, filters].");
  const auto pooling = [&](const char* name, Pooling op, const char* help) {
    ops.def(
        name,
        [op](const Operand& image, const Pair& window, const std::optional<Pair>& stride,
             const Pair& padding) {
          return op(image, both(window), {both(stride.value_or(window)), both(padding)});
        },
        "image"_a, "window"_a, nb::kw_only(), "stride"_a = nb::none(), "padding"_a = 0, help);
  };
  pooling("max_pool", max_pool, "The largest in each window. By default they do not overlap.");
  pooling("average_pool", average_pool, "The mean of each window. By default they do not overlap.");
}

}  // namespace

void bind_ops(nb::module_ ops) {
  bind_value(ops);
  bind_unary(ops);
  bind_binary(ops);
  bind_axes(ops);
  bind_shapes(ops);
  bind_images(ops);
}

}  // namespace dubito::python
