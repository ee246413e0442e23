#pragma once

#include <string>

#include "dubito/tensor.h"

/// The values of the flags that say how a table is written.
namespace dubito {

char separator_value(const std::string& text);
Index header_value(const std::string& text);

}  // namespace dubito
