#include "app/imported/token_lengths.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "app/datasets/holdout_split.h"
#include "app/imported/frozen_rows.h"
#include "app/imported/import_encoding.h"
#include "app/networks/network.h"
#include "app/novelty/draw_lines.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "dubito/ops.h"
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

Tensor packed_all(const Encoding& encoding, const Data& arrays, const std::string& source) {
  return packed_rows(encoding.inputs, arrays, every_row(arrays.begin()->second.shape()[0]),
                     ElementType::float32, source);
}

std::vector<double> token_counts(const Encoding& encoding, const Arrays& arrays) {
  const Tensor real = real_tokens_of(encoding, packed_all(encoding, arrays.named, arrays.source));
  std::vector<double> counts(arrays.rows());
  for (Index i = 0; i < real.size(); ++i) counts[i / real.shape()[1]] += real[i];
  return counts;
}

/// The first tokens of the few rows that have most. A row that ends in padding already may hide
/// what more of it does.
Data fullest_rows(const Encoding& encoding, const Arrays& arrays, Index length) {
  const std::vector<double> counts = token_counts(encoding, arrays);
  std::vector<Index> rows = every_row(arrays.rows());
  std::ranges::stable_sort(rows, std::greater(), [&](Index row) { return counts[row]; });
  rows.resize(std::min<std::size_t>(rows.size(), 4));
  Data some;
  for (const NamedInput& input : encoding.inputs) {
    const Tensor own = pick_rows(arrays.named.at(input.name), rows);
    some[input.name] = input.is_padded ? *known_numbers(slice(Value(own), 0, length, 1)) : own;
  }
  return some;
}

/// What the last random layer would see, or else the output.
Tensor answers_to(const Imported& imported, const Tensor& packed, const Encoding& encoding) {
  const onnx::Network& network = imported.network;
  const Value end = imported.has_new_head      ? onnx::features_of(network)
                    : encoding.has_positions() ? prediction_from(network.output, encoding, {})
                                               : network.output;
  return frozen_rows(network.frozen(end, input_variable(encoding)),
                     {{encoding.input_name(), packed}}, network.row_work, {}, [](Index) {});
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
  return gap <= 1e-4 * largest;
}

/// Whether rows of a few tokens, of half and of all of them give the same answers when padded.
bool ignores_padding(const Arrays& arrays, const FitCommand& command, const Encoding& encoding) {
  const Index width = padded_length(encoding.inputs);
  bool was_tried = false;
  for (const Index length : std::set{std::min<Index>(width, 3), (width + 1) / 2, width}) {
    const Encoding cut = with_length(encoding, length);
    const Encoding padded = with_length(encoding, length + 3);
    const std::optional<Imported> own = opened_at(command, cut);
    const std::optional<Imported> other = own ? opened_at(command, padded) : std::nullopt;
    if (!other) continue;
    const Data rows = fullest_rows(encoding, arrays, length);
    const Tensor packed = packed_all(cut, rows, arrays.source);
    const Tensor real = real_tokens_of(cut, packed);
    if (!starts_alike(answers_to(*own, packed, cut),
                      answers_to(*other, packed_all(padded, rows, arrays.source), padded),
                      encoding.has_positions() ? &real : nullptr))
      return false;
    was_tried = true;
  }
  return was_tried;
}

void require_tokens(const Encoding& encoding, const Arrays& arrays) {
  const std::vector<double> counts = token_counts(encoding, arrays);
  if (const auto empty = std::ranges::find(counts, 0); empty != counts.end())
    fail("{}: the mask of row {} is all 0, so it has no tokens.", arrays.source,
         empty - counts.begin());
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
    if (ignores_padding(arrays, command, encoding)) {
      require_tokens(encoding, arrays);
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
