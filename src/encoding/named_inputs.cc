#include "encoding/named_inputs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// Those whose zeros mark the padding.
bool marks_padding(const NamedInput& input, std::span<const NamedInput> inputs) {
  return std::ranges::any_of(inputs, &NamedInput::is_mask) ? input.is_mask() : input.is_padded;
}

const Tensor& array_for(const NamedInput& input, const Data& arrays, const std::string& source) {
  const auto found = arrays.find(input.name);
  if (found == arrays.end())
    fail("{} has no array {}, which the network takes.", source, in_quotes(input.name));
  Shape shape = without_first_axis(found->second.shape());
  if (input.is_padded && !shape.empty() && shape[0] > 0) shape[0] = input.shape[0];
  if (shape != input.shape) {
    fail("{}: {} has shape {}, but the model takes rows of shape {}{}.", source,
         printable(input.name), to_string(found->second.shape()), to_string(input.shape),
         input.is_padded ? ", or shorter" : "");
  }
  return found->second;
}

template <class T>
Tensor packed_as(std::span<const NamedInput> inputs, const Data& arrays,
                 std::span<const Index> rows, const std::string& source) {
  const Index width = packed_size(inputs);
  std::vector<T> all(rows.size() * width);
  Index first = 0;
  Index tokens = 0;
  for (const NamedInput& input : inputs) {
    const Tensor& array = array_for(input, arrays, source);
    if (input.is_padded && tokens > 0 && array.shape()[1] != tokens) {
      fail("{}: {} has {}, but another array has {}.", source, printable(input.name),
           counted(array.shape()[1], "token"), tokens);
    }
    if (input.is_padded) tokens = array.shape()[1];
    const Index given = element_count(without_first_axis(array.shape()));
    const Index room = element_count(input.shape);
    const bool marks = marks_padding(input, inputs);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      for (Index k = 0; k < given; ++k) {
        const double value = array[rows[i] * given + k];
        if (!(std::abs(value) <= std::numeric_limits<T>::max()) ||
            (input.holds_integers && value != std::floor(value))) {
          fail("{}: {}[{}] holds {}, but must hold {} numbers.", source, printable(input.name),
               rows[i], value, input.holds_integers ? "whole" : "finite");
        }
        if (k < room) all[i * width + first + k] = static_cast<T>(value);
        if (k >= room && marks && value != 0)
          fail(
              "{}: row {} has more than the {} tokens that the model takes. Truncate it, or fit on "
              "arrays that are padded that far.",
              source, rows[i], input.shape[0]);
      }
    }
    first += room;
  }
  return {{std::ssize(rows), width}, std::move(all)};
}

Value marked_tokens(const Value& packed, std::span<const NamedInput> inputs) {
  Value marks = 0;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (!marks_padding(inputs[k], inputs)) continue;
    marks = marks + sum_last(abs(unpacked(packed, inputs, k)), std::ssize(inputs[k].shape) - 1);
  }
  return greater(marks, 0);
}

}  // namespace

Index packed_size(std::span<const NamedInput> inputs) {
  Index size = 0;
  for (const NamedInput& input : inputs) size += element_count(input.shape);
  return size;
}

Index padded_length(std::span<const NamedInput> inputs) {
  const auto padded = std::ranges::find_if(inputs, &NamedInput::is_padded);
  return padded == inputs.end() ? 0 : padded->shape[0];
}

Tensor packed_rows(std::span<const NamedInput> inputs, const Data& arrays,
                   std::span<const Index> rows, ElementType type, const std::string& source) {
  return (type == ElementType::float64 ? packed_as<double> : packed_as<float>)(inputs, arrays, rows,
                                                                               source);
}

Value unpacked(const Value& packed, std::span<const NamedInput> inputs, std::size_t index) {
  const Shape& shape = inputs[index].shape;
  if (inputs.size() == 1) return reshape(packed, shape);
  return reshape(slice(packed, packed_size(inputs.first(index)), element_count(shape)), shape);
}

Value real_length(const Value& packed, std::span<const NamedInput> inputs) {
  return max(marked_tokens(packed, inputs) * (counting_numbers(padded_length(inputs)) + 1), 0);
}

Value real_tokens(const Value& packed, std::span<const NamedInput> inputs) {
  if (std::ranges::any_of(inputs, &NamedInput::is_mask)) return marked_tokens(packed, inputs);
  return greater(maximum(real_length(packed, inputs), 1), counting_numbers(padded_length(inputs)));
}

}  // namespace dubito
