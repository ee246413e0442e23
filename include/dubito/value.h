#pragma once

#include <memory>

#include "dubito/tensor.h"

namespace dubito {

struct Node;

/// A node of an immutable computation graph: a light handle, built by the functions of ops.h.
///
/// A value is *global* (a weight, a scale) or *per row* (an input, an activation). Its shape never
/// includes the row axis.
class Value {
 public:
  /// A scalar constant, so that numbers mix freely with values.
  Value(double number);  // NOLINT(google-explicit-constructor)

  /// A global constant.
  explicit Value(const Tensor& constant);

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] bool per_row() const;

 private:
  friend struct Node;
  explicit Value(std::shared_ptr<const Node> node);

  std::shared_ptr<const Node> node_;
};

}  // namespace dubito
