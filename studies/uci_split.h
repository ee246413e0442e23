#pragma once

#include <dubito/tensor.h>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

/// The tables of the UCI benchmark, split and scaled as Gal's experiments have them.
namespace uci {

/// The features, then the target.
using Row = std::vector<double>;

struct Split {
  std::vector<Row> train;  ///< In the benchmark's shuffled order.
  std::vector<Row> test;
};

/// Throws if the text is anything but one finite number.
double number(const std::string& text);

/// `table` holds data.csv and test_rows.csv. Splits count from 0.
Split read_split(const std::filesystem::path& table, dubito::Index split);

/// Gives each column mean 0 and standard deviation 1 on the rows that it is made from.
class Standardiser {
 public:
  explicit Standardiser(std::span<const Row> rows);

  /// The features as "x" and the target as "y".
  [[nodiscard]] dubito::Data apply(std::span<const Row> rows) const;

  /// Returns a standardised target to its own units.
  [[nodiscard]] double target(double y) const { return means_.back() + scales_.back() * y; }

 private:
  Row means_;
  Row scales_;
};

}  // namespace uci
