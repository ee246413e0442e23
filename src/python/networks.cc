// What the package asks of an ONNX file before it is fitted.

#include <nanobind/stl/filesystem.h>

#include "app/datasets/holdout_split.h"
#include "app/imported/frozen_rows.h"
#include "app/imported/opening.h"
#include "app/novelty/draw_lines.h"
#include "core/shape.h"
#include "python/bindings.h"

namespace dubito::python {
namespace {

std::vector<std::string> network_inputs(const std::filesystem::path& path,
                                        const std::string& output) {
  std::vector<std::string> names;
  for (const NamedInput& input : onnx::signature_of(path, output).inputs)
    names.push_back(input.name);
  return names;
}

/// With its trained weights, for arrays in the file's own shapes.
Tensor network_answers(const std::filesystem::path& path, const Data& arrays, int threads) {
  Encoding encoding{.kind = Encoding::Kind::arrays, .inputs = onnx::signature_of(path, "").inputs};
  for (NamedInput& input : encoding.inputs)
    input.shape = without_first_axis(arrays.at(input.name).shape());
  const Tensor rows =
      packed_rows(encoding.inputs, arrays, every_row(arrays.begin()->second.shape()[0]),
                  ElementType::float32, "X");
  const onnx::Network network = onnx::import_file(path, {encoding.input_shape(), encoding.inputs});
  return frozen_rows(network.frozen(network.output, input_variable(encoding)),
                     {{encoding.input_name(), rows}}, network.row_work, {.threads = threads},
                     [](Index /*done*/) {});
}

}  // namespace

void bind_networks(nb::module_& core) {
  core.def("network_inputs", network_inputs, WithoutGil());
  core.def("network_answers", network_answers, WithoutGil());
  core.def(
      "network_image_shape",
      [](const std::string& network, const std::string& output, const Shape& image_size) {
        return network_image_shape(
            {.network = network, .image_size = image_size, .import = {.output = output}});
      },
      WithoutGil());
  core.def("is_photograph", is_photograph);
}

}  // namespace dubito::python
