#pragma once

#include <span>
#include <string>
#include <string_view>

#include "report/drawing/scale.h"
#include "report/report.h"

/// How each score is named, written and judged.
namespace dubito {

enum class Unit { none, fraction, nats, target, target_squared };

enum class Better { neither, lower, higher, at_level };

struct Quantity {
  std::string_view key;
  std::string_view name;  ///< As within a sentence.
  Unit unit = Unit::none;
  Better better = Better::neither;
  std::string_view meaning{};
};

/// An unknown key is its own name.
Quantity quantity(std::string_view key);

/// The keys of the measures of uncertainty for the report's task.
std::span<const std::string_view> measures(const Report& report);

/// With a capital.
std::string heading(std::string_view name);

/// With its unit, as "RMSE (units of price)".
std::string label(std::string_view key, const Report& report);

Axis axis_for(std::string_view key, const Report& report);

/// As within a sentence: "12.3%" or "0.456".
std::string written(std::string_view key, double value);

/// What the severity of the shift of that name measures, for an axis.
std::string severity_name(const std::string& shift);

}  // namespace dubito
