#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dubito/value.h"

namespace dubito {

struct Op;

struct Type {
  Shape shape{};
  bool per_row = false;

  /// Elements in one row, or in all for a global value.
  [[nodiscard]] Index size() const;

  /// As an op's integers: 1 if per row, else 0, and then the shape.
  [[nodiscard]] std::vector<Index> integers() const;
  static Type from_integers(std::span<const Index> integers);

  bool operator==(const Type&) const = default;
};

/// What an op needs besides its inputs. A model file stores these as they are.
struct Attributes {
  std::vector<Index> integers{};
  std::string label{};
  std::optional<Tensor> tensor{};
  std::vector<Value> body{};  ///< A graph of its own, in an op that no file may hold.
};

/// One op applied to earlier values. Nodes never change, so graphs share them freely.
struct Node {
  const Op* op = nullptr;
  std::vector<Value> inputs;
  Attributes attributes;
  Type type;

  /// The starts of the loops at whose every step it has a value. Outside loops there are none.
  std::vector<const Node*> loops;

  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  /// Applies `op`, or throws InputError if the inputs and attributes do not suit it.
  static Value make(const Op& op, std::vector<Value> inputs, Attributes attributes = {});
  static const Node& of(const Value& value) { return *value.node_; }

  [[nodiscard]] const Type& input_type(std::size_t index) const { return of(inputs[index]).type; }
  [[nodiscard]] bool any_input_per_row() const;

  /// A global result of per-row inputs is a sum over the rows, to which each tile adds.
  [[nodiscard]] bool sums_rows() const { return !type.per_row && any_input_per_row(); }
};

inline const Type& type_of(const Value& value) { return Node::of(value).type; }

inline bool is_in_loop(const Value& value) { return !Node::of(value).loops.empty(); }

}  // namespace dubito
