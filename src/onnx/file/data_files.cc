#include "onnx/file/data_files.h"

#include "core/io/files.h"
#include "onnx/file/tensor_reader.h"
#include "onnx/file/wire.h"

namespace dubito::onnx {
namespace {

/// Fields of ModelProto, GraphProto, NodeProto, AttributeProto, TensorProto and its entries.
enum DataField : std::uint32_t {
  model_graph = 7,
  graph_node = 1,
  graph_initializer = 5,
  node_attribute = 5,
  attribute_tensor = 5,
  tensor_external_data = 13,
  entry_key = 1,
  entry_value = 2,
};

}  // namespace

std::set<std::filesystem::path> data_files(const std::filesystem::path& model) try {
  std::set<std::filesystem::path> files;
  const auto add = [&](std::string_view tensor) {
    for_each_field(tensor, tensor_external_data, [&](std::string_view entry) {
      if (bytes_field(entry, entry_key) != "location") return;
      files.insert(model.parent_path() / bytes_field(entry, entry_value));
    });
  };
  const MappedFile file(model);
  const std::string_view graph = bytes_field(text_of(file.bytes()), model_graph);
  for_each_field(graph, graph_initializer, add);
  for_each_field(graph, graph_node, [&](std::string_view node) {
    for_each_field(node, node_attribute, [&](std::string_view attribute) {
      for_each_field(attribute, attribute_tensor, add);
    });
  });
  return files;
} catch (const protozero::exception&) {
  return {};
}

}  // namespace dubito::onnx
