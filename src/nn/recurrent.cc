// Recurrent layers, unrolled into ordinary ops. Every step multiplies by the same weight values,
// from which dropout and the Laplace approximation know each as one layer.

#include <functional>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/nn.h"
#include "nn/layers.h"
#include "ops/internal.h"

namespace dubito::nn {
namespace {

/// Empty before the first step, where the state is 0 and its products are left out.
using State = std::optional<Value>;

/// Each gate has sites of its own, so that no product has to be sliced.
struct Gate {
  Value input_weights;
  Value state_weights;
  Value bias;

  [[nodiscard]] Value from_input(const Value& x) const { return matmul(x, input_weights) + bias; }

  [[nodiscard]] Value from_both(const Value& x, const State& h) const {
    return h ? from_input(x) + matmul(*h, state_weights) : from_input(x);
  }
};

/// A gate that keeps the state starts mostly open, so that early steps have a gradient.
constexpr double remembering_bias = 1;

Gate declare_gate(Model& model, const std::string& name, const Value& x, const Recurrent& options,
                  double bias_centre = 0) {
  const Index units = options.units;
  return {weights(model, name + ".input", {x.shape()[1], units}, options.prior_scale,
                  options.start_scale),
          weights(model, name + ".state", {units, units}, options.state_prior_scale,
                  options.state_start_scale),
          bias(model, name, units, bias_centre)};
}

void check_inputs(std::string_view layer, const std::string& name, const Value& x,
                  const std::optional<Value>& length) {
  if (x.shape().size() != 2) {
    fail("{} \"{}\": its input has shape {}, but must be [time, features].", layer, name,
         to_string(x.shape()));
  }
  if (x.shape()[0] > longest_sequence) {
    fail("{} \"{}\": its input has {} steps, but the limit is {}. Crop or subsample the sequences.",
         layer, name, x.shape()[0], longest_sequence);
  }
  if (length && !length->shape().empty()) {
    fail("{} \"{}\": its length has shape {}, but must be a scalar.", layer, name,
         to_string(length->shape()));
  }
}

/// Calls `advance` on each step of `x` in turn, and keeps what it gave at the last real one. Later
/// steps run on zeros, so that no padding can overflow into the gradient.
Value unroll(const Value& x, const std::optional<Value>& length,
             const std::function<Value(const Value&)>& advance) {
  const Index steps = x.shape()[0];
  Value last = 0;
  for (Index t = 0; t < steps; ++t) {
    const Value step = gather(x, static_cast<double>(t));
    if (!length) {
      last = advance(step);
      continue;
    }
    const auto reaches = [&](Index u) { return greater(*length, static_cast<double>(u)); };
    const Value is_last = t + 1 < steps ? reaches(t) - reaches(t + 1) : reaches(t);
    last = last + is_last * advance(reaches(t) * step);
  }
  return last;
}

}  // namespace

// Hochreiter and Schmidhuber 1997, with the forget gate of Gers et al. 2000.
Value lstm(Model& model, const std::string& name, const Value& x, const Recurrent& options,
           const std::optional<Value>& length) {
  check_inputs("lstm", name, x, length);
  const Gate input = declare_gate(model, name + ".input_gate", x, options);
  const Gate forget = declare_gate(model, name + ".forget_gate", x, options, remembering_bias);
  const Gate output = declare_gate(model, name + ".output_gate", x, options);
  const Gate candidate = declare_gate(model, name + ".candidate", x, options);
  State h;
  State cell;
  return unroll(x, length, [&](const Value& step) {
    const Value written = sigmoid(input.from_both(step, h)) * tanh(candidate.from_both(step, h));
    cell = cell ? sigmoid(forget.from_both(step, h)) * *cell + written : written;
    h = sigmoid(output.from_both(step, h)) * tanh(*cell);
    return *h;
  });
}

// Cho et al. 2014, with the reset gate after the product, so that every product takes h itself.
Value gru(Model& model, const std::string& name, const Value& x, const Recurrent& options,
          const std::optional<Value>& length) {
  check_inputs("gru", name, x, length);
  const Gate reset = declare_gate(model, name + ".reset_gate", x, options);
  const Gate update = declare_gate(model, name + ".update_gate", x, options, remembering_bias);
  const Gate candidate = declare_gate(model, name + ".candidate", x, options);
  State h;
  return unroll(x, length, [&](const Value& step) {
    const Value recalled =
        h ? sigmoid(reset.from_both(step, h)) * matmul(*h, candidate.state_weights) : Value(0);
    const Value fresh = tanh(candidate.from_input(step) + recalled);
    h = fresh + sigmoid(update.from_both(step, h)) * (h ? *h - fresh : -fresh);
    return *h;
  });
}

}  // namespace dubito::nn
