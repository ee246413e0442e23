// An ONNX file, as far as the model that it becomes.

#include "harness.h"
#include "onnx/network.h"

namespace dubito {

void consume(std::string_view bytes) { onnx::import_bytes(std::as_bytes(std::span(bytes))); }

}  // namespace dubito
