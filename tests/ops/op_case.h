#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ops/reference.h"

namespace dubito {

struct Argument {
  Shape shape{};
  bool per_row = true;
  double low = -2;
  double high = 2;
  bool index = false;  ///< Whole numbers, with no gradient.
};

using Values = const std::vector<Value>&;
using Arrays = const std::vector<reference::Array>&;

/// One row of the table of ops: how to build it, and what it means.
struct OpCase {
  std::string name;
  std::vector<Argument> arguments;
  std::function<Value(Values)> build;
  std::function<reference::Array(Arrays)> expected;
};

const std::vector<OpCase>& op_cases();

/// The rows that maths_cases.cc holds.
void add_maths(std::vector<OpCase>& cases);

}  // namespace dubito
