// Recurrent layers, each a scan over the steps of its input.

#include <functional>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/nn.h"
#include "dubito/scan.h"
#include "nn/layers.h"
#include "ops/families/window.h"
#include "ops/internal.h"

namespace dubito::nn {
namespace {

using State = std::vector<Value>;

/// Each gate has sites of its own, so that no product has to be sliced.
struct Gate {
  Value input_weights;
  Value state_weights;
  Value bias;

  [[nodiscard]] Value from_input(const Value& x) const { return matmul(x, input_weights) + bias; }

  [[nodiscard]] Value from_both(const Value& x, const Value& h) const {
    return from_input(x) + matmul(h, state_weights);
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
  if (length && !length->shape().empty()) {
    fail("{} \"{}\": its length has shape {}, but must be a scalar.", layer, name,
         to_string(length->shape()));
  }
}

/// Calls `advance` on each step of `x` in turn, and gives the state's first value after the last
/// real one. Later steps run on zeros, so that no padding can overflow into the gradient.
Value last_output(const Value& x, const std::optional<Value>& length, State initial,
                  const std::function<State(const State&, const Value&)>& advance) {
  if (!length) {
    const auto step = [&](const State& state, const State& entries) {
      return Scanned{advance(state, entries[0])};
    };
    return scan(step, initial, {x}).state[0];
  }
  const Index steps = x.shape()[0];
  const Value is_real = greater(*length, counting_numbers(steps));
  const Value is_last =
      steps > 1 ? is_real - padded(slice(is_real, 1, steps - 1), 0, 1, 0) : is_real;
  const auto step = [&](const State& state, const State& entries) {
    State next = advance(state, entries[0]);
    next.push_back(state.back() + entries[1] * next[0]);
    return Scanned{next};
  };
  initial.push_back(zeros(initial[0].shape()));
  return scan(step, initial, {with_unit_axis(is_real) * x, is_last}).state.back();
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
  const State initial(2, zeros({options.units}));
  return last_output(x, length, initial, [&](const State& state, const Value& step) {
    const Value& h = state[0];
    const Value written = sigmoid(input.from_both(step, h)) * tanh(candidate.from_both(step, h));
    const Value cell = sigmoid(forget.from_both(step, h)) * state[1] + written;
    return State{sigmoid(output.from_both(step, h)) * tanh(cell), cell};
  });
}

// Cho et al. 2014, with the reset gate after the product, so that every product takes h itself.
Value gru(Model& model, const std::string& name, const Value& x, const Recurrent& options,
          const std::optional<Value>& length) {
  check_inputs("gru", name, x, length);
  const Gate reset = declare_gate(model, name + ".reset_gate", x, options);
  const Gate update = declare_gate(model, name + ".update_gate", x, options, remembering_bias);
  const Gate candidate = declare_gate(model, name + ".candidate", x, options);
  const State initial{zeros({options.units})};
  return last_output(x, length, initial, [&](const State& state, const Value& step) {
    const Value& h = state[0];
    const Value recalled = sigmoid(reset.from_both(step, h)) * matmul(h, candidate.state_weights);
    const Value fresh = tanh(candidate.from_input(step) + recalled);
    return State{fresh + sigmoid(update.from_both(step, h)) * (h - fresh)};
  });
}

}  // namespace dubito::nn
