#pragma once

#include "app/datasets/examples.h"
#include "app/imported/opening.h"

/// Rows of any number of tokens, for a graph whose shapes are fixed.
namespace dubito {

/// The inputs of the command's network, if its data goes in by name and as it is. Else none.
std::vector<std::string> input_names(const FitCommand& command);

/// Sets the encoding's inputs from the arrays. An input's first axis is padded if the file leaves
/// it open and more padding changes none of the first rows' answers.
void learn_imported_inputs(const Arrays& arrays, const FitCommand& command, Encoding& encoding);

/// Each row's real tokens, as 1 or 0: [rows, padded length].
Tensor real_tokens_of(const Encoding& encoding, const Tensor& packed);

/// The rising lengths at which to keep a copy of the graph, so that a short row costs little. One
/// of them is that of the longest of the rows, which comes back too.
std::pair<std::vector<Index>, Index> graph_lengths(const Encoding& encoding, const Tensor& packed);

}  // namespace dubito
