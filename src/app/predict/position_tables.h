#pragma once

#include "app/datasets/examples.h"
#include "app/predict/result_table.h"

/// What predict writes for a model that gives a row many classes. Each takes a table with a line
/// for each of the positions of some rows.
namespace dubito {

/// A line for each row, with each label's columns in turn, as p_cat.
ResultTable by_label(const ResultTable& lines, const Encoding& encoding);

/// The lines of the real positions, each after its row and its token, or its y and x.
ResultTable with_places(ResultTable lines, const Encoding& encoding, const Examples& rows,
                        Index first_row);

/// Writes each row's class, entropy and mutual information as pictures, NAME-prediction.png and so
/// on. Black is 0 and white the most that the entropy can be, and the second is on a square root.
void write_maps(const ResultTable& lines, const Encoding& encoding, const Examples& rows,
                Index first_row, const std::filesystem::path& folder);

}  // namespace dubito
