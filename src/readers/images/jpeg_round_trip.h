#pragma once

#include "readers/images/raster.h"

namespace dubito {

/// A grey or RGB raster of bytes, after it has been saved as a JPEG of that quality (1 to 100).
Raster jpeg_round_trip(const Raster& raster, int quality);

}  // namespace dubito
