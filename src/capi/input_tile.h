#pragma once

#include <vector>

#include "capi/fields.h"
#include "encoding/features.h"
#include "posterior/contents.h"
#include "table/cells.h"

namespace dubito {

/// A table's columns, an image, a sequence and its length, named arrays, or the inputs of a
/// hand-written model.
Fields input_fields(const PosteriorContents& posterior);

/// Some rows as the graph takes them, in memory that is filled again and again.
class InputTile {
 public:
  /// The posterior and its fields must outlive this.
  InputTile(const PosteriorContents& posterior, const Fields& fields, Index rows);

  [[nodiscard]] const Data& data() const { return data_; }

  /// Fills row `lane` from the caller's row number `row`, and says whether that lies outside the
  /// training data.
  bool fill(Index lane, const double* values, Index row);

 private:
  struct Buffer {
    double* values;
    Index width;
  };

  /// A field whose numbers reach the graph as they are. Named arrays share one buffer.
  struct PlainInput {
    const dubito_field* field;
    Buffer place;
    bool holds_integers;
  };

  void add_buffer(const std::string& name, const Shape& shape, Index rows);
  bool encode_step(const double* values, Index row, double* features);
  bool encode_sequence(Index lane, const double* values, Index row);

  const Encoding* encoding_;  ///< Null if the numbers reach the graph as they are.
  MissingCells missing_;
  std::optional<RowFeatures> features_;
  std::vector<double> values_;
  std::vector<Buffer> buffers_;
  std::vector<PlainInput> plain_inputs_;
  Data data_;
};

}  // namespace dubito
