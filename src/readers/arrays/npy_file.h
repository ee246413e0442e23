#pragma once

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "readers/arrays/npy_header.h"

/// .npy files of numbers that are too large to hold.
namespace dubito {

class NpyReader {
 public:
  explicit NpyReader(const std::filesystem::path& path);

  /// Reads an array that is in memory as it would a file.
  NpyReader(std::string name, Tensor array);

  [[nodiscard]] const std::string& name() const { return name_; }  ///< Fit to print.
  [[nodiscard]] const Shape& shape() const { return header_.shape; }

  /// `count` entries of one axis and the whole of the others, in C order.
  Tensor read(std::size_t axis, Index first, Index count);

 private:
  std::string name_;
  NpyHeader header_;
  std::ifstream stream_;
  std::optional<Tensor> in_memory_;
};

/// Writes float64 [draws, rows, ...] from chunks of rows. The rows' number is known only at the
/// end, so they wait in a nameless temporary file.
class NpyWriter {
 public:
  explicit NpyWriter(std::filesystem::path path);

  /// `chunk` is float64 [rows, draws, ...], and differs from the others only in its rows.
  void add(const Tensor& chunk);

  /// The file appears whole, or not at all.
  void commit();

 private:
  [[noreturn]] void fail_to_spool() const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_;  ///< Each chunk as [draws, rows, ...].
  std::vector<Index> chunk_rows_;
  Shape shape_{0, 0};
};

}  // namespace dubito
