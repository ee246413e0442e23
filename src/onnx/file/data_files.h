#pragma once

#include <filesystem>
#include <set>

namespace dubito::onnx {

/// The files beside a model in which it keeps tensors. None if the model is malformed, which is for
/// the importer to report.
std::set<std::filesystem::path> data_files(const std::filesystem::path& model);

}  // namespace dubito::onnx
