#pragma once

#include "app/datasets/examples.h"

/// PNG and JPEG files as rows.
namespace dubito {

/// Images, each with the name of its class.
struct LabelledImages {
  Tensor pixels{};
  std::vector<std::string> classes{};  ///< Those that occur, in order.
  std::vector<Index> labels{};         ///< Positions among them.
  std::string remark{};                ///< About their size; it may be empty.
  std::vector<std::string> warnings{};
  double crop = 0;  ///< As Encoding's.
};

LabelledImages read_labelled_pictures(const FitCommand& command);

/// Resizes them to the model's shape. Each chunk has their names as a copied column.
void stream_pictures(const DataSource& source, const Encoding& encoding,
                     const ChunkOptions& options, const Console& console, const UseChunk& use);

}  // namespace dubito
