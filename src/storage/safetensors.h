#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "dubito/tensor.h"

/// The safetensors container: 8 bytes of header length, a JSON header, then the tensors' bytes
/// end to end, all little-endian.
namespace dubito {

struct TensorFile {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata;
};

/// Writes atomically; the same contents give the same bytes. It sets the metadata "checksum", a
/// hash of everything else. Names and metadata must be UTF-8.
void write_safetensors(const std::filesystem::path& path, const TensorFile& file);

/// The tensors are views of a copy of the file, or over 64 MiB of the mapped file, which they keep
/// open; see require_unchanged. A checksum is verified if there is one, and stays in the metadata
/// so that a caller can require it.
TensorFile read_safetensors(const std::filesystem::path& path);

// The same, in memory. The tensors are views of a copy of the bytes.
std::vector<std::byte> safetensors_bytes(const TensorFile& file);
TensorFile parse_safetensors(std::span<const std::byte> bytes);

}  // namespace dubito
