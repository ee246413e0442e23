// Pictures one at a time, decoded and resized as those of a folder are.

#include <nanobind/stl/filesystem.h>

#include "core/fail.h"
#include "core/io/files.h"
#include "core/shape.h"
#include "core/text.h"
#include "python/bindings.h"
#include "readers/images/picture_folder.h"
#include "readers/images/raster.h"

namespace dubito::python {
namespace {

/// A file, or bytes as [height, width, 1 to 4 channels].
using Picture = std::variant<std::filesystem::path, TensorView>;

template <class Read>
auto from_picture_file(const std::filesystem::path& path, const Read& read) {
  const MappedFile file(path);
  try {
    return read(file.bytes());
  } catch (const InputError& error) {
    fail("{}: {}", printable(path.string()), error.what());
  }
}

Shape picture_shape(const std::filesystem::path& path) {
  const PictureHeader header = from_picture_file(path, read_picture_header);
  return {header.height, header.width, header.colour ? 3 : 1};
}

Shape usual_shape_of(const std::vector<std::array<Index, 3>>& shapes, Index longest_side) {
  std::vector<PictureFile> files(shapes.size());
  for (auto file = files.begin(); const auto& [height, width, channels] : shapes)
    (file++)->header = {height, width, channels >= 3};
  return usual_picture_shape(files, longest_side);
}

Tensor resized_picture(const Picture& picture, const Shape& shape, double crop) {
  std::vector<float> pixels(element_count(shape));
  if (const auto* view = std::get_if<TensorView>(&picture)) {
    const Shape& own = view->tensor.shape();
    const std::span samples = view->tensor.values<std::uint8_t>();
    const Raster raster{.height = own.at(0),
                        .width = own.at(1),
                        .channels = own.at(2),
                        .samples = {samples.begin(), samples.end()}};
    resize_raster(raster, shape, pixels, crop);
  } else {
    from_picture_file(std::get<0>(picture),
                      [&](auto bytes) { read_picture(bytes, shape, pixels, crop); });
  }
  return {shape, std::move(pixels)};
}

}  // namespace

void bind_pictures(nb::module_& core) {
  core.def("picture_shape", picture_shape);
  core.def("usual_picture_shape", usual_shape_of);
  core.def("resized_picture", resized_picture, WithoutGil());
}

}  // namespace dubito::python
