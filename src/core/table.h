#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// A named column of text cells, packed end to end.
class Column {
 public:
  explicit Column(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Index size() const { return std::ssize(ends_); }

  [[nodiscard]] std::string_view operator[](Index row) const {
    const std::uint32_t start = row == 0 ? 0 : ends_[row - 1];
    return {text_.data() + start, ends_[row] - start};
  }

  void push_back(std::string_view cell);
  void rename(std::string name) { name_ = std::move(name); }

 private:
  std::string name_;
  std::string text_;
  std::vector<std::uint32_t> ends_;
};

/// Cells as a file spelled them. What they mean is for an Encoding to say, so that a column is
/// read at prediction as it was in training, whatever the new rows look like.
struct Table {
  std::string source{};  ///< The file's name, fit to print.
  std::vector<Column> columns{};
  std::vector<Index> lines{};      ///< The line of the file on which each row starts.
  std::string line_word = "line";  ///< What a message calls one of those. An array has rows.

  [[nodiscard]] Index rows() const { return std::ssize(lines); }
  [[nodiscard]] std::vector<std::string> names() const;

  /// The column of that name, or null.
  [[nodiscard]] const Column* find(std::string_view name) const;

  /// As `houses.csv line 41, column "price"`: how a message about one cell begins.
  [[nodiscard]] std::string place(const Column& column, Index row) const;
};

}  // namespace dubito
