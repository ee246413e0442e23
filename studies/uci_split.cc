#include "uci_split.h"

#include <bit>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>

namespace uci {
namespace {

using dubito::Index;

std::vector<Row> read_numbers(const std::filesystem::path& path, bool has_header) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path.string() + ".");
  std::string line;
  if (has_header) std::getline(file, line);
  std::vector<Row> rows;
  while (file >> line) {
    Row& row = rows.emplace_back();
    std::istringstream cells(line);
    for (std::string cell; std::getline(cells, cell, ',');) row.push_back(number(cell));
  }
  return rows;
}

/// The benchmark lists a split's rows in the order of the next permutation from NumPy's
/// RandomState(1). This is that shuffle: Fisher and Yates from the end, with masked rejection.
std::vector<Index> benchmark_order(Index rows, Index split) {
  std::mt19937 generator(1);
  std::vector<Index> order(rows);
  for (Index round = 0; round <= split; ++round) {
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t last = order.size(); last-- > 1;) {
      const std::size_t mask = std::bit_ceil(last + 1) - 1;
      std::size_t other = generator() & mask;
      while (other > last) other = generator() & mask;
      std::swap(order[last], order[other]);
    }
  }
  return order;
}

}  // namespace

double number(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(value)) {
    throw std::invalid_argument('"' + text + "\" is not a number.");
  }
  return value;
}

Split read_split(const std::filesystem::path& table, Index split) {
  const auto fail = [&](const std::string& problem) {
    throw std::runtime_error(table.string() + ", split " + std::to_string(split) + ": " + problem);
  };
  const std::vector<Row> rows = read_numbers(table / "data.csv", /*has_header=*/true);
  const std::vector<Row> splits = read_numbers(table / "test_rows.csv", /*has_header=*/false);
  if (split < 0 || split >= std::ssize(splits)) fail("test_rows.csv has no such line.");
  const std::set<double> tested(splits[split].begin(), splits[split].end());

  Split parts;
  for (const Index row : benchmark_order(std::ssize(rows), split)) {
    if (rows[row].size() != rows[0].size()) fail("the rows of data.csv differ in length.");
    (tested.contains(static_cast<double>(row)) ? parts.test : parts.train).push_back(rows[row]);
  }
  if (parts.test.size() != tested.size()) fail("it names a test row that data.csv lacks.");
  if (parts.train.size() < 2) fail("it leaves too few rows to train on.");
  return parts;
}

Standardiser::Standardiser(std::span<const Row> rows) {
  const auto count = static_cast<double>(rows.size());
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    // Measured from the first row, so that a constant column has a variance of exactly 0.
    const double origin = rows[0][column];
    double offset = 0;
    double variance = 0;
    for (const Row& row : rows) offset += (row[column] - origin) / count;
    for (const Row& row : rows) variance += std::pow(row[column] - origin - offset, 2) / count;
    means_.push_back(origin + offset);
    scales_.push_back(variance > 0 ? std::sqrt(variance) : 1);
  }
}

dubito::Data Standardiser::apply(std::span<const Row> rows) const {
  const Index features = std::ssize(means_) - 1;
  std::vector<double> x;
  std::vector<double> y;
  for (const Row& row : rows) {
    for (Index column = 0; column <= features; ++column) {
      (column < features ? x : y).push_back((row[column] - means_[column]) / scales_[column]);
    }
  }
  return {{"x", dubito::Tensor({std::ssize(rows), features}, std::move(x))},
          {"y", dubito::Tensor({std::ssize(rows)}, std::move(y))}};
}

}  // namespace uci
