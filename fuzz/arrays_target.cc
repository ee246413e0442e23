// NumPy's .npy and .npz files, and so zip.

#include "harness.h"
#include "readers/arrays/npy.h"
#include "readers/arrays/npy_file.h"
#include "readers/arrays/npz.h"

namespace dubito {

void consume(std::string_view bytes) {
  const std::filesystem::path path = scratch().write("arrays", bytes);
  if (bytes.starts_with("PK")) {
    read_npz(path, /*with_y=*/true);
    return;
  }
  parse_npy(std::as_bytes(std::span(bytes)), nullptr, "array");
  NpyReader reader(path);
  for (std::size_t axis = 0; axis < reader.shape().size(); ++axis) {
    reader.read(axis, reader.shape()[axis] / 2, (reader.shape()[axis] + 1) / 2);
  }
}

}  // namespace dubito
