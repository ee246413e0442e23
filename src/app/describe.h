#pragma once

#include <span>
#include <string>
#include <vector>

#include "encoding/learn/learn.h"

/// Text for people to read.
namespace dubito {

/// Lines of cells, indented and aligned in columns. Each line ends in a newline.
std::string aligned(const std::vector<std::vector<std::string>>& lines);

/// As "28 x 28 x 1".
std::string describe_image(const Shape& shape);

/// "a table", "images" or "sequences".
std::string describe_kind(Encoding::Kind kind);

/// As `regression of "price"` or `classification of "sex" into 2 classes: "f", "m"`.
std::string describe_task(const Encoding& encoding);

/// A line for each input column. Of a wide table, the numbers are only counted.
std::string describe_columns(const Encoding& encoding,
                             std::span<const LeftOutColumn> left_out = {});

/// The lines that say what a fitted model takes.
std::string describe_inputs(const Encoding& encoding);

}  // namespace dubito
