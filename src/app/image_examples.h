#pragma once

#include "app/examples.h"
#include "app/training_set.h"

namespace dubito {

/// The mean and standard deviation of all the pixels. A constant gets the scale 1.
Scaling pixel_scaling_of(const Tensor& images);

/// Throws unless the model takes images of that shape, and warns if their pixels are on another
/// scale than those it was fitted on.
void check_images(const Tensor& images, const std::string& source, const Encoding& encoding,
                  const Console& console);

void stream_images(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                   const Console& console, const UseChunk& use);

Dataset read_image_set(const FitCommand& command);

}  // namespace dubito
