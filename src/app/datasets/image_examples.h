#pragma once

#include "app/datasets/examples.h"
#include "app/datasets/training_set.h"

namespace dubito {

/// The mean and standard deviation of all the pixels. A constant gets the scale 1.
Scaling pixel_scaling_of(const Tensor& images);

/// Throws unless the model takes images of that shape. Pixels that run to 1 where its own ran to
/// 255, or the reverse, come back on its scale. Any other change of scale gets a warning.
Tensor checked_images(const Tensor& images, const std::string& source, const Encoding& encoding,
                      const Console& console);

void stream_images(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                   const Console& console, const UseChunk& use);

Dataset read_image_set(const FitCommand& command);

}  // namespace dubito
