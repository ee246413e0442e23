#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// A named column of text cells, end to end. One that holds only numbers may instead be packed,
/// as doubles with NaN for a missing cell, which is smaller and quicker to read.
class Column {
 public:
  explicit Column(std::string name) : name_(std::move(name)) {}
  Column(std::string name, std::vector<double> numbers)
      : name_(std::move(name)), is_packed_(true), numbers_(std::move(numbers)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_packed() const { return is_packed_; }
  [[nodiscard]] Index size() const { return is_packed_ ? std::ssize(numbers_) : std::ssize(ends_); }
  [[nodiscard]] std::size_t bytes() const;
  void rename(std::string name) { name_ = std::move(name); }

  /// A cell of either kind as text. A packed number is spelled so that it reads back exactly.
  [[nodiscard]] std::string spelling(Index row) const;

  /// A copy that is not packed.
  [[nodiscard]] Column as_text() const;

  // Only for text.
  [[nodiscard]] std::string_view operator[](Index row) const {
    const std::uint32_t start = row == 0 ? 0 : ends_[row - 1];
    return {text_.data() + start, ends_[row] - start};
  }
  void push_back(std::string_view cell);

  // Only if it is packed.
  [[nodiscard]] const std::vector<double>& numbers() const { return numbers_; }
  [[nodiscard]] std::vector<double>& numbers() { return numbers_; }

 private:
  std::string name_;
  bool is_packed_ = false;
  std::string text_;
  std::vector<std::uint32_t> ends_;
  std::vector<double> numbers_;
};

/// Cells as a file spelled them. What they mean is for an Encoding to say, so that a column is
/// read at prediction as it was in training, whatever the new rows look like.
struct Table {
  std::string source{};  ///< The file's name, fit to print.
  std::vector<Column> columns{};
  std::vector<Index> lines{};      ///< The line of the file on which each row starts.
  std::string line_word = "line";  ///< What a message calls one of those. An array has rows.
  bool has_header = true;          ///< If not, the names were made up from the positions.

  [[nodiscard]] Index rows() const { return std::ssize(lines); }
  [[nodiscard]] std::vector<std::string> names() const;

  /// The column of that name, or null.
  [[nodiscard]] const Column* find(std::string_view name) const;

  /// As `houses.csv line 41, column "price"`: how a message about one cell begins.
  [[nodiscard]] std::string place(const Column& column, Index row) const;
};

}  // namespace dubito
