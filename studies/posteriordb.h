#pragma once

#include <dubito/dubito.h>

#include <nlohmann/json.hpp>

namespace posteriordb {

using namespace dubito;  // NOLINT(google-build-using-namespace)
using Json = nlohmann::json;
using Column = std::vector<double>;

struct Problem {
  Model model;
  Data data;
};

/// By name, each from the fields of its data.json.
using Problems = std::map<std::string, Problem (*)(const Json&)>;

Problems plain_problems();
Problems looped_problems();

inline Tensor vector_of(const Column& column) { return {{std::ssize(column)}, column}; }

}  // namespace posteriordb
