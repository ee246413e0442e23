#pragma once

#include "posterior/contents.h"
#include "storage/safetensors.h"

namespace dubito {

/// The draws of an imported network's random weights, as [draws, shape...] under the names and in
/// the layouts of its PyTorch module. Throws InputError if no module could take them.
TensorFile state_dicts(const PosteriorContents& posterior, const DrawOptions& options,
                       std::vector<std::string>& warnings);

}  // namespace dubito
