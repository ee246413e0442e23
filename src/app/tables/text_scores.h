#pragma once

#include "encoding/learn/learn.h"

namespace dubito {

/// Fits the weights of each column of text, on the training `rows`. One whose scores tell nothing
/// of the target in rows that they were not fitted on is left out.
void learn_texts(LearnedEncoding& learned, const Table& table, std::span<const Index> rows);

}  // namespace dubito
