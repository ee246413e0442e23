#pragma once

#include "app/export/export.h"
#include "posterior/contents.h"

namespace dubito::exported {

/// The bytes of an ONNX file that goes from a model's inputs to predict's columns.
std::string onnx_network(const PosteriorContents& posterior, const ExportOptions& options,
                         std::vector<std::string>& warnings);

}  // namespace dubito::exported
