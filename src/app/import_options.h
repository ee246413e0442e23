#pragma once

namespace dubito {

/// How a network from an ONNX file is used.
struct ImportOptions {};

}  // namespace dubito
