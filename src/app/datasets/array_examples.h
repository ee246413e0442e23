#pragma once

#include <span>

#include "app/datasets/examples.h"
#include "encoding/rows.h"
#include "readers/arrays/npz.h"

/// Examples from the arrays of an .npz file.
namespace dubito {

/// The array x as [rows, height, width, channels]. Throws unless every pixel is finite.
Tensor images_in(const Arrays& arrays);

FeatureArray features_in(const Arrays& arrays);

/// Picks rows of the arrays and encodes them, with their targets if y was read.
class ArrayEncoder {
 public:
  /// Throws unless the arrays are such as the encoding takes. Both must outlive the encoder.
  ArrayEncoder(const Arrays& arrays, const Encoding& encoding, ElementType type,
               bool keeps_cells = false);

  /// `rows` must be in rising order.
  Examples encode(std::span<const Index> rows);

  /// Puts images on the scale of those in training, or warns that it cannot.
  void check_pixels(const Console& console);

  /// Warns of the rows so far, if they are unlike those in training.
  void warn(const Console& console) const;

 private:
  Examples encode_inputs(std::span<const Index> rows);

  const Arrays& arrays_;
  const Encoding& encoding_;
  ElementType type_;
  RowEncoder encoder_;
  Tensor images_;
};

/// for_each_chunk on an .npz file, which is held in memory whole.
void stream_arrays(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                   const Console& console, const UseChunk& use);

}  // namespace dubito
