#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>

#include "support/commands.h"
#include "support/sample_data.h"
#include "table/dates.h"

namespace dubito {

/// One row of a table that a test makes up.
struct MadeRow {
  Index number = 0;
  Key key{};
  std::map<std::string, std::string> cells{};

  [[nodiscard]] double normal(const char* name) const { return sample_normal(key.with(name)); }
  [[nodiscard]] double uniform(const char* name) const { return sample_uniform(key.with(name)); }

  double set(const std::string& name, double value) {
    cells[name] = fmt::format("{:.7g}", value);
    return value;
  }

  /// A standard normal input.
  double input(const char* name) { return set(name, normal(name)); }

  /// The arrivals in one unit of time.
  [[nodiscard]] double poisson(double rate) const {
    double time = 0;
    for (int count = 0;; ++count) {
      time -= std::log(sample_uniform(key.with("arrival").with(count))) / rate;
      if (time > 1) return count;
    }
  }
};

using MakeRow = std::function<void(MadeRow&)>;

inline std::string made_csv(Index rows, std::string_view part, const MakeRow& make) {
  std::string text;
  for (Index number = 0; number < rows; ++number) {
    MadeRow row{number, Key().with(part).with(number)};
    make(row);
    for (const bool is_header : {true, false}) {
      if (is_header && number > 0) continue;
      for (const auto& [name, cell] : row.cells) text += (is_header ? name : cell) + ',';
      text.back() = '\n';
    }
  }
  return text;
}

/// Skewed sales, with a timestamp, an exposure, a patient, many products, a few shops and some
/// gaps.
inline void everything_row(MadeRow& row) {
  const Index product = row.number * 7 % 45;
  const Index patient = row.number / 6;
  row.cells["when"] = date_text(19'000 + 0.37 * static_cast<double>(row.number));
  row.cells["product"] = fmt::format("item{}", product);
  row.cells["patient"] = fmt::format("p{}@clinic.example", patient);
  row.cells["shop"] = row.number % 3 == 0 ? "north" : "south";
  const double signal =
      row.input("x") + sample_normal(Key(product)) + sample_normal(Key(patient).with("patient"));
  row.set("y", row.poisson(row.set("days", 1 + 3 * row.uniform("days")) * std::exp(0.4 * signal)));
  if (row.number % 50 == 9) row.cells["x"] = "";
}

/// Later rows of those, with much that is new or far away.
inline void strange_row(MadeRow& row) {
  row.number *= 23;
  everything_row(row);
  if (row.number % 4 == 1) row.cells["product"] = "unheard of";
  if (row.number % 5 == 2) row.cells["shop"] = "west";
  if (row.number % 7 == 3) row.cells["x"] = row.number % 2 == 0 ? "" : "12";
}

/// Fits made tables with the defaults, but for a third of the steps.
class MadeTables : public Commands {
 protected:
  FitCommand default_fit(Index rows, const MakeRow& make) {
    return {.data = {folder_.write("train.csv", made_csv(rows, "train", make))},
            .output = model_,
            .targets = {"y"},
            .options = {.steps = 8'000, .keep = 50, .threads = 1}};
  }

  Query new_rows(const MakeRow& make, Index rows = 2'000) {
    return query(made_csv(rows, "test", make));
  }

  static std::vector<double> numbers_of(const Table& table, const std::string& name) {
    std::vector<double> numbers;
    for (Index row = 0; row < table.rows(); ++row)
      numbers.push_back(std::stod(table.find(name)->spelling(row)));
    return numbers;
  }

  static double average(const Table& table, const std::string& name) {
    double sum = 0;
    for (const double number : numbers_of(table, name)) sum += number;
    return sum / static_cast<double>(table.rows());
  }
};

}  // namespace dubito
