#pragma once

#include <filesystem>

#include "app/commands.h"
#include "dubito/predictive.h"
#include "readers/arrays/npy_file.h"

/// Draws as an .npy file of [draws, rows, classes] probabilities, or [draws, rows, parameters]: a
/// location, a scale and for Student-t the degrees of freedom. Another likelihood has the mean,
/// the standard deviation, its own number and then its parameters. Several targets are an axis
/// before the parameters. Both classes hold only some rows at a time.
namespace dubito {

class DrawsWriter {
 public:
  explicit DrawsWriter(std::filesystem::path path) : file_(std::move(path)) {}

  void add(const Predictive& predictive);
  void commit() { file_.commit(); }

 private:
  NpyWriter file_;
};

/// It also takes a file with no axis of draws, and a binary classifier's single output.
class DrawsReader {
 public:
  DrawsReader(NpyReader file, Task task, bool logits);

  [[nodiscard]] const std::string& name() const { return file_.name(); }  ///< Fit to print.
  [[nodiscard]] Index draws() const { return draws_; }
  [[nodiscard]] Index rows() const { return file_.shape()[row_axis_]; }
  [[nodiscard]] Index classes() const;  ///< 0 for a regression.
  [[nodiscard]] Index targets() const { return targets_; }
  [[nodiscard]] Index chunk_rows() const;

  /// As "20 draws of 500 rows: probabilities of 3 classes".
  [[nodiscard]] std::string description() const;

  /// Throws InputError, with its place, for a number that is not what the file was said to hold.
  Predictive read(Index first, Index count);

  /// Whether all that was read as logits could as well have been probabilities.
  [[nodiscard]] bool looked_like_probabilities() const { return all_probabilities_; }

 private:
  /// Whether the first draw is one of another likelihood, whose family it then keeps.
  bool names_likelihood();
  [[nodiscard]] std::string place(Index draw, Index row) const;
  void append_logits(std::span<const double> values, Index draw, Index row,
                     std::vector<double>& logits);
  void check_parameters(std::span<const double> values, Index draw, Index row) const;

  NpyReader file_;
  Task task_;
  bool logits_;
  std::size_t row_axis_ = 0;
  Index draws_ = 1;
  Index targets_ = 1;
  Index width_ = 1;  ///< Classes or parameters.
  std::string family_;
  bool all_probabilities_ = true;
};

}  // namespace dubito
