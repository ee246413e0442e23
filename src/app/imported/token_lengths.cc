#include "app/imported/token_lengths.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "app/datasets/holdout_split.h"
#include "app/imported/frozen_rows.h"
#include "app/networks/network.h"
#include "app/novelty/draw_lines.h"
#include "app/paths.h"
#include "core/shape.h"
#include "onnx/heads.h"
#include "ops/compute.h"

namespace dubito {
namespace {

Encoding with_length(Encoding encoding, Index length) {
  for (NamedInput& input : encoding.inputs) {
    if (input.is_padded) input.shape[0] = length;
  }
  if (encoding.has_positions()) encoding.label_shape = {length};
  return encoding;
}

/// None if the network cannot take so many tokens, as when it has no more positions.
std::optional<Imported> opened_at(const FitCommand& command, const Encoding& encoding) try {
  return open_network(command, encoding);
} catch (const InputError&) {
  return std::nullopt;
}

/// What the last random layer would see of the first rows, or else the output.
Tensor first_answers(const Imported& imported, const Arrays& arrays, const Encoding& encoding) {
  const onnx::Network& network = imported.network;
  const Value end = imported.has_new_head ? onnx::features_of(network) : network.output;
  const Tensor rows =
      packed_rows(encoding.inputs, arrays.named, every_row(std::min<Index>(arrays.rows(), 4)),
                  ElementType::float32, arrays.source);
  return frozen_rows(network.frozen(end, input_variable(encoding)), {{encoding.input_name(), rows}},
                     network.row_work, {}, [](Index) {});
}

/// Each row of `longer` may go on after that of `own`.
bool starts_alike(const Tensor& own, const Tensor& longer, const Tensor* real) {
  const Index rows = own.shape()[0];
  const Index width = own.size() / rows;
  if (longer.size() < own.size() || (real == nullptr && longer.size() != own.size())) return false;
  double largest = 0;
  double gap = 0;
  for (Index i = 0; i < own.size(); ++i) {
    if (real != nullptr && (*real)[i * real->size() / own.size()] == 0) continue;
    largest = std::max(largest, std::abs(own[i]));
    gap = std::max(gap, std::abs(own[i] - longer[i / width * (longer.size() / rows) + i % width]));
  }
  return gap <= 1e-3 * largest;
}

/// A network that has no room for more is taken at its word if it has a mask.
bool ignores_padding(const Imported& own, const Arrays& arrays, const FitCommand& command,
                     const Encoding& encoding) {
  const Encoding longer = with_length(encoding, padded_length(encoding.inputs) + 3);
  const std::optional<Imported> other = opened_at(command, longer);
  if (!other) return std::ranges::any_of(encoding.inputs, &NamedInput::is_mask);
  const Tensor answers = first_answers(own, arrays, encoding);
  const Tensor real = real_tokens_of(
      encoding, packed_rows(encoding.inputs, arrays.named, every_row(answers.shape()[0]),
                            ElementType::float32, arrays.source));
  return starts_alike(answers, first_answers(*other, arrays, longer),
                      encoding.has_positions() ? &real : nullptr);
}

}  // namespace

std::vector<std::string> input_names(const FitCommand& command) {
  if (!imports_network(command) || format_of(command.data) != Format::arrays) return {};
  const onnx::Signature signature = signature_of(command);
  std::vector<std::string> names;
  names.reserve(signature.inputs.size());
  for (const NamedInput& input : signature.inputs) names.push_back(input.name);
  const DataSource& data = command.data;
  const bool is_named = data.arrays ? !data.arrays->named.empty()
                                    : !has_array(data.path, "x") && has_array(data.path, names[0]);
  const bool goes_as_it_is =
      is_named || names.size() > 1 || signature.embeds || signature.inputs[0].shape.size() > 3;
  return goes_as_it_is ? names : std::vector<std::string>();
}

void learn_imported_inputs(const Arrays& arrays, const FitCommand& command, Encoding& encoding) {
  encoding.inputs = signature_of(command).inputs;
  std::set<Index> lengths;
  for (NamedInput& input : encoding.inputs) {
    const bool is_open = !input.shape.empty() && input.shape[0] == 0;
    input.shape = without_first_axis(arrays.named.at(input.name).shape());
    input.is_padded = is_open && !input.shape.empty() && input.shape.size() < 3;
    if (input.is_padded) lengths.insert(input.shape[0]);
  }
  if (lengths.size() == 1) {
    const Imported own = open_network(command, encoding);
    if (ignores_padding(own, arrays, command, encoding)) {
      for (const Index room : {512, 256, 128}) {
        if (room <= *lengths.begin() || !own.suits_any_length() || encoding.has_positions()) break;
        if (!opened_at(command, with_length(encoding, room))) continue;
        encoding = with_length(encoding, room);
        break;
      }
      return;
    }
  }
  for (NamedInput& input : encoding.inputs) input.is_padded = false;
}

Tensor real_tokens_of(const Encoding& encoding, const Tensor& packed) {
  const Value real = real_tokens(input_variable(encoding), encoding.inputs);
  const Tensor all =
      compute_draws({&real, 1}, {{{encoding.input_name(), packed}}, packed.shape()[0]})[0];
  return reshaped(all, without_first_axis(all.shape()));
}

std::pair<std::vector<Index>, Index> graph_lengths(const Encoding& encoding, const Tensor& packed) {
  const Index room = padded_length(encoding.inputs);
  const Tensor real = real_tokens_of(encoding, packed);
  Index longest = 2;
  for (Index i = 0; i < real.size(); ++i)
    longest = std::max(longest, real[i] > 0 ? i % room + 1 : 0);
  longest = std::min(longest, room);
  std::set<Index> lengths{longest, room};
  for (Index length = 16; length < room; length *= 2) lengths.insert(length);
  return {{lengths.begin(), lengths.end()}, longest};
}

}  // namespace dubito
