#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "table/table.h"

namespace dubito {

/// The arrays x, y and length of an .npz file, known to agree in their rows.
struct Arrays {
  std::string source{};  ///< The file's name, fit to print.
  Tensor x{};            ///< With two to four axes.

  /// The real steps of each row, if x is [rows, time, features] and the file says.
  std::optional<std::vector<Index>> lengths{};

  /// As a table, with the column "y" or else "y0", "y1" and so on, so that targets are read alike
  /// wherever they come from. It has no columns if y was not wanted, or has over two axes.
  Table y{};
  bool y_has_integer_type = false;

  std::vector<std::string> warnings{};
  Data named{};                       ///< The inputs, if they go by name. `x` is then the first.
  std::optional<Tensor> y_numbers{};  ///< y itself, if it has several numbers for each row.

  [[nodiscard]] Index rows() const { return x.shape().front(); }
};

/// Reads x, or else the inputs of those names. If there is one name, x may stand in for it. Throws
/// InputError if the file lacks one, or lacks y when that is wanted.
Arrays read_npz(const std::filesystem::path& path, bool with_y,
                const std::vector<std::string>& input_names = {});

bool has_array(const std::filesystem::path& path, const std::string& name);

/// Inputs by name that are in memory, with no y yet.
Arrays arrays_of(const std::string& source, Data named);

/// Gives them that y.
void set_targets(Arrays& arrays, const Tensor& y);

/// Arrays that are in memory, with no y yet. They are checked as a file's are.
Arrays arrays_of(const std::string& source, const Tensor& x, const std::optional<Tensor>& length);

}  // namespace dubito
