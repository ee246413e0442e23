#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dubito/model.h"

/// Layers and stock networks: functions that declare sites, as any hand-written model does.
namespace dubito::nn {

/// Weights have the prior Normal(0, prior_scale / sqrt(fan-in)) and start with a spread of
/// start_scale / sqrt(fan-in). Biases have the prior Normal(0, 1) and start at 0.
struct Dense {
  Index units = 1;
  double prior_scale = 2;
  double start_scale = 1;
};

/// Declares the sites `name`.weight and `name`.bias, and acts on the last axis of `x`.
Value dense(Model& model, const std::string& name, const Value& x, const Dense& options);

/// Filters with the priors of Dense.
struct Conv {
  Index filters = 1;
  Index kernel = 3;
  Index stride = 1;
  Index padding = 0;
  double prior_scale = 2;
  double start_scale = 1;

  // Along the image's width, where that differs from the above.
  std::optional<Index> kernel_across{};
  std::optional<Index> stride_across{};
  std::optional<Index> padding_across{};
};

/// Declares `name`.weight and `name`.bias. The image is [height, width, channels].
Value conv(Model& model, const std::string& name, const Value& image, const Conv& options);

/// `x` with mean 0 and variance 1 over all of a row's elements. It needs no batch, and no site.
Value layer_norm(const Value& x);

/// The image plus two ReLU convolutions of it, `name`.first and `name`.second, which keep its
/// shape.
Value residual(Model& model, const std::string& name, const Value& image, Index kernel = 3);

/// The weights on the input have the priors of Dense. Those on the state have a narrower one,
/// under which a product neither grows nor shrinks the state on average.
struct Recurrent {
  Index units = 1;
  double prior_scale = 2;
  double start_scale = 1;
  double state_prior_scale = 1;
  double state_start_scale = 0.5;
};

/// The state [units] of an LSTM after it has read `x` [time, features], or only the first `length`
/// steps if that per-row scalar is given. Later steps may hold any finite numbers.
///
/// Each of input_gate, forget_gate, output_gate and candidate declares `name`.gate.input.weight,
/// `name`.gate.state.weight and `name`.gate.bias. The forget gate's bias is centred on 1.
Value lstm(Model& model, const std::string& name, const Value& x, const Recurrent& options,
           const std::optional<Value>& length = {});

/// As lstm, with a reset_gate, an update_gate (centred on keeping the state) and a candidate.
Value gru(Model& model, const std::string& name, const Value& x, const Recurrent& options,
          const std::optional<Value>& length = {});

/// A table of vectors, with the prior Normal(0, prior_scale).
struct Embedding {
  Index entries = 1;
  Index width = 1;
  double prior_scale = 1;
  double start_scale = 0.5;
};

/// The vector of each of `ids`, which count from 0, along one more axis. Declares `name`.weight.
Value embedding(Model& model, const std::string& name, const Value& ids, const Embedding& options);

struct Transformer {
  Index heads = 1;
  Index expansion = 2;         ///< The width of its hidden layer, over that of its input.
  bool adds_positions = true;  ///< Only the first of several blocks needs to.
};

/// A block of self-attention and an MLP on `x` [tokens, width], which keeps its shape. Nothing
/// attends to the tokens after the first `length`, if that per-row scalar is given. It declares the
/// dense layers `name`.query, key, value, output, expand and contract.
Value transformer(Model& model, const std::string& name, const Value& x, const Transformer& options,
                  const std::optional<Value>& length = {});

// A network gives its last hidden layer, to which a head below adds the likelihood.

/// ReLU layers `name`1, `name`2, ... of the given widths, on `x` flattened.
Value mlp(Model& model, const Value& x, const std::vector<Index>& widths,
          const std::string& name = "hidden");

/// An MLP with a half-Cauchy gate on each input, which switches useless inputs off.
Value gated(Model& model, const Value& x, const std::vector<Index>& widths,
            const std::string& name = "hidden");

/// LeNet-5 with ReLU and max pooling, for images of at least 12 x 12.
Value lenet5(Model& model, const Value& image);

/// A small residual network with layer normalisation, for images of any size. The command line's
/// default for them.
Value resnet(Model& model, const Value& image);

/// Declares the site `name`, categorical over `classes`.
Value classification_head(Model& model, const std::string& name, const Value& features,
                          Index classes);

enum class Likelihood {
  student_t,       ///< Heavy tails, and a scale that varies with the input.
  normal_varying,  ///< Gaussian, with that scale.
  normal,          ///< Gaussian, with one scale for all rows.
};

/// Declares the real-valued site `name`. The priors suit a target with mean 0 and sd 1. One
/// target is a scalar. Several have the shape [targets], and each has its own scale and tails.
Value regression_head(Model& model, const std::string& name, const Value& features,
                      Likelihood likelihood = Likelihood::student_t, Index targets = 1);

}  // namespace dubito::nn
