#pragma once

#include <span>
#include <string>
#include <vector>

#include "dubito/value.h"

/// Arrays that go into a network as they are. The graph has one input, in which a row of each lies
/// end to end.
namespace dubito {

struct NamedInput {
  std::string name;
  Shape shape{};  ///< Of a row.
  bool holds_integers = false;
  /// Its first axis counts tokens, of which a row may have fewer. Zeros fill the rest.
  bool is_padded = false;

  [[nodiscard]] bool is_mask() const { return is_padded && name.find("mask") != std::string::npos; }
  bool operator==(const NamedInput&) const = default;
};

Index packed_size(std::span<const NamedInput> inputs);

/// The tokens that the padded inputs have room for, or 0 if there are none.
Index padded_length(std::span<const NamedInput> inputs);

/// Some rows of the arrays, as [rows, packed size]. Throws InputError, which starts with `source`,
/// for an array that is absent, of another shape, not finite, or has too many real tokens.
Tensor packed_rows(std::span<const NamedInput> inputs, const Data& arrays,
                   std::span<const Index> rows, ElementType type, const std::string& source);

/// Input number `index` of a packed row.
Value unpacked(const Value& packed, std::span<const NamedInput> inputs, std::size_t index);

/// 1 for each real token of a packed row, and 0 for its padding. A mask says which is which. With
/// none, the padding is the zeros at the end.
Value real_tokens(const Value& packed, std::span<const NamedInput> inputs);

/// Up to the last real token.
Value real_length(const Value& packed, std::span<const NamedInput> inputs);

}  // namespace dubito
