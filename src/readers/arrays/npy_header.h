#pragma once

#include <string>
#include <string_view>

#include "dubito/tensor.h"

namespace dubito {

struct NpyHeader {
  char kind = 'f';  ///< NumPy's letter: b, i, u, f, S or U.
  Index item_size = 0;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape{};
  Index data_offset = 0;
};

/// Throws InputError unless `file` is a whole .npy file of plain numbers or text.
NpyHeader parse_npy_header(std::string_view file, const std::string& name);

}  // namespace dubito
