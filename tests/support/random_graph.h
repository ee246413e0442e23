#pragma once

#include <array>
#include <string>
#include <vector>

#include "dubito/error.h"
#include "dubito/ops.h"
#include "dubito/scan.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "ops/registry.h"
#include "posterior/evaluate.h"
#include "support/graphs.h"

namespace dubito {

/// A posterior in float64 whose latents are the nodes of a random graph. It applies each op that a
/// file may hold to inputs and attributes that it finds by trial, and keeps what comes out finite.
class RandomGraph {
 public:
  static constexpr Index rows = 3;

  explicit RandomGraph(Key key) : key_(key) {
    for (const Shape& shape : {Shape{}, Shape{2}, Shape{2, 2}, Shape{3, 3, 2}})
      add_variable(shape, true);
    for (const Shape& shape : {Shape{2}, Shape{2, 3}, Shape{2, 2, 2, 2}, Shape{2, 1, 1, 4}})
      add_variable(shape, false);
    keep(Value(1));
    keep(Value(Tensor({2}, std::vector{3.0, 5.0})));
    keep(Value(Tensor({2, 2}, std::vector{2.0, 0.5, 0.5, 1.5})));
    leaves_ = std::ssize(values_);

    std::vector<const Op*> ops = stored_ops();
    for (const Op* leaf : leaf_ops()) std::erase(ops, leaf);
    for (const Op* part : loop_ops()) std::erase(ops, part);
    while (!ops.empty()) {
      const auto op = ops.begin() + below(std::ssize(ops));
      constexpr int most_tries = 20'000;
      for (int tries = 0; tries < most_tries && !try_to_apply(**op, tries > 2000);) ++tries;
      ops.erase(op);
    }
    add_loop();
  }

  [[nodiscard]] Posterior posterior() const { return PosteriorContents::wrap(contents_); }
  [[nodiscard]] const Data& data() const { return data_; }

 private:
  Index below(Index count) { return static_cast<Index>(key_.with(drawn_++).bits() % count); }

  void keep(const Value& value) {
    contents_.latents.emplace("node" + std::to_string(values_.size()), value);
    values_.push_back(value);
  }

  void add_variable(const Shape& shape, bool per_row) {
    const std::string name = "variable" + std::to_string(values_.size());
    const Shape whole = concatenated({per_row ? rows : 2}, shape);
    (per_row ? data_ : contents_.table)[name] =
        Tensor(whole, uniform_numbers(key_.with(name), element_count(whole), 0.1, 0.9));
    keep(variable(name, {shape, per_row}));
  }

  /// Its nodes fit together in too few ways to find by trial.
  void add_loop() {
    const Value& weight = values_[below(leaves_)];
    const auto step = [&](const Value& state, const Value& entry) {
      return std::pair(tanh(state * mean(weight) + entry), state);
    };
    const auto [last, all] = scan(step, 1, flatten(values_[below(leaves_)]));
    keep(last);
    keep(all);
  }

  /// An op that is hard to please gets only leaves. If it slides a window, they are images and
  /// filters, and its attributes are the same down and across.
  bool try_to_apply(const Op& op, bool is_hard) {
    const bool windowed = is_hard && op.integers >= 4;
    std::vector<Value> inputs;
    while (std::ssize(inputs) < op.inputs) {
      inputs.push_back(values_[below(is_hard || below(2) == 0 ? leaves_ : std::ssize(values_))]);
    }
    Attributes attributes{.label = op.random ? "stream" : ""};
    if (op.name == "forest")
      attributes.tensor = Tensor({3, 2}, std::vector{0.0, 0.5, -1.0, 0.0, -1.0, 0.0});
    attributes.integers.resize(op.integers == any_count ? 1 + below(4) : op.integers);
    // Paddings want 0, strides 1, and a rate of dropout some millionths.
    constexpr std::array choices{0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 3, 400'000};
    for (Index& integer : attributes.integers) integer = choices[below(choices.size())];
    for (Value& input : inputs) {
      if (is_hard && inputs.size() > 3) input = inputs[0];  // So many must have one type.
      while (windowed && input.shape().size() < 3) input = values_[below(leaves_)];
    }
    for (std::size_t i = 1; windowed && i < attributes.integers.size(); i += 2) {
      attributes.integers[i] = attributes.integers[i - 1];
    }
    try {
      const Value value = Node::make(op, inputs, attributes);
      // Noise for each row depends on the width of a tile, which is free to change.
      if (type_of(value).size() > 50 || Node::of(value).sums_rows() ||
          (op.random && value.per_row())) {
        return false;
      }
      const Tensor numbers =
          evaluate_draws(contents_, {&value, 1}, data_, rows, {.draws = 2, .threads = 1})[0];
      if (!std::ranges::all_of(numbers_of(numbers), [](double x) { return std::abs(x) < 100; }))
        return false;
      keep(value);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  Key key_;
  std::uint64_t drawn_ = 0;
  PosteriorContents contents_;
  Data data_;
  std::vector<Value> values_;
  Index leaves_ = 0;
};

}  // namespace dubito
