#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/aligned.h"
#include "core/io/sized_file.h"
#include "inference/plan.h"

namespace dubito {

/// Sorts the chains' draws into a column for each parameter. Threads may fill different rows.
class DrawTable {
 public:
  /// With a `file`, draws go straight there and take no memory. What it holds already is kept.
  DrawTable(const Plan& plan, Index rows, const std::filesystem::path& file = {});

  /// `draw` is as Chain::draw gives it.
  void store(std::span<const std::byte> draw, Index row);

  // Only with a file.
  [[nodiscard]] std::vector<std::byte> load(Index row) const;
  void sync() const { file_->sync(); }

  /// Views of the memory or of the mapped file, which they keep alive even if it is removed.
  [[nodiscard]] Data tensors() const;

 private:
  struct Column {
    const Parameter& parameter;
    Index width;  ///< In bytes, as is the offset.
    Index offset;
  };

  Index rows_;
  ElementType type_;
  std::vector<Column> columns_;
  std::shared_ptr<AlignedVector<std::byte>> memory_;
  std::optional<SizedFile> file_;
};

}  // namespace dubito
