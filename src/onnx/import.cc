// Opens a file, and makes a Network of its graph.

#include <algorithm>
#include <ranges>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "onnx/feeding.h"
#include "onnx/importer.h"
#include "onnx/operators/broadcasting.h"
#include "onnx/typing.h"

namespace dubito::onnx {
namespace {

File supported_file(std::span<const std::byte> bytes, std::string_view output) {
  constexpr Index oldest_opset = 7;
  File file = parse_file(text_of(bytes), output);
  require_supported(file);
  if (file.opset < oldest_opset) {
    fail("it has opset {}, but needs {} or later. Export it again.", file.opset, oldest_opset);
  }
  for (const DeclaredInput& input : file.inputs) {
    if (input.shape.empty())
      fail("its input {} declares no shape with a batch axis.", in_quotes(input.name));
  }
  return file;
}

/// Unset if it is open.
std::optional<Index> batch_of(const File& file) {
  std::optional<Index> rows;
  for (const DeclaredInput& input : file.inputs) {
    if (rows && input.shape[0].value_or(*rows) != *rows) {
      fail("its input {} has {} rows, but another has {}. Each must start with the batch axis.",
           in_quotes(input.name), *input.shape[0], *rows);
    }
    if (input.shape[0]) rows = whole_number(static_cast<double>(*input.shape[0]));
  }
  return rows;
}

/// Looks back from the output, through changes of shape and a logarithm, for a final squashing.
const FileNode* final_squashing(const File& file) {
  std::string_view name = file.outputs[0];
  for (const FileNode& node : std::views::reverse(file.nodes)) {
    if (node.outputs[0] != name) continue;
    const std::string& op = node.op;
    if (op == "Softmax" || op == "LogSoftmax" || op == "Sigmoid") return &node;
    if (!only_reshapes(op) && op != "Log") break;
    name = node.inputs[0];
  }
  return nullptr;
}

/// A row's part of a result, without the batch's own axis.
Value row_of(Importer& importer, std::string_view name) {
  const auto* tensor = std::get_if<Activation>(&importer.operand_named(name));
  if (tensor == nullptr) fail("its output does not depend on its input.");
  Shape shape = tensor->shape();
  const Index axis = tensor->batch().value_or(Batch()).axis;
  if (element_count({shape.begin(), shape.begin() + axis}) > 1)
    fail("its output has the rows along axis {}, but must have them first.", axis);
  if (!shape.empty() && shape[axis] == 1) shape.erase(shape.begin() + axis);
  return unless_inexact(viewed(tensor->plain(), shape), importer.context().inexact);
}

Network network_of(const File& file, Index rows, std::size_t bytes, const Feed& feed,
                   const std::optional<std::filesystem::path>& folder) {
  Importer importer(file, bytes, folder, !batch_of(file) && rows > 1);
  const Value x = variable(Network::input_name, {.shape = feed.row, .per_row = true});
  if (feed.inputs.empty() && file.inputs.size() > 1) {
    fail("it has {}, so it needs an .npz file with an array named after each.",
         counted(std::ssize(file.inputs), "input"));
  }
  for (const DeclaredInput& input : file.inputs) {
    const Activation row = feed.inputs.empty()
                               ? fed(x, {input.shape.begin() + 1, input.shape.end()})
                               : fed(x, feed, input);
    importer.define(input.name, typed_input(row.in_batch(rows), type_numbered(input.type)));
  }
  importer.run(file);

  ImportContext& context = importer.context();
  if (context.layers.empty()) fail("it has no Conv, Gemm or MatMul, so no weights to infer.");
  Network network{.layers = std::move(context.layers),
                  .output = row_of(importer, file.outputs[0]),
                  .row_work = context.row_work,
                  .takes_integers = is_whole(type_numbered(file.inputs[0].type)),
                  .starts_with_layer = importer.starts_with_layer(),
                  .ends_with_layer = importer.ends_with_layer(),
                  .had_training_mode = context.had_training_mode};
  if (const FileNode* last = final_squashing(file)) {
    network.logits = reshape(row_of(importer, last->inputs[0]), network.output.shape());
    network.ends_with_softmax = last->op != "Sigmoid";
  }
  return network;
}

template <class Work>
auto with_bytes_of(const std::filesystem::path& path, const Work& work) {
  const MappedFile file(path);
  try {
    return work(file.bytes());
  } catch (const InputError& error) {
    fail("{} cannot be imported: {}", printable(path.string()), error.what());
  }
}

Signature signature_of(const File& file) {
  constexpr auto wide = static_cast<Index>(DataType::float64);
  Signature signature;
  for (const DeclaredInput& input : file.inputs) {
    Shape shape;
    for (const auto& length : input.shape) shape.push_back(length.value_or(0));
    signature.inputs.push_back({.name = std::string(input.name),
                                .shape = without_first_axis(shape),
                                .holds_integers = is_whole(type_numbered(input.type))});
    signature.computes_in_double = signature.computes_in_double || input.type == wide;
  }
  for (const FileNode& node : file.nodes) {
    const auto to = node.attributes.find("to");
    if (to != node.attributes.end() && to->second.numbers == std::vector<double>{wide})
      signature.computes_in_double = true;
    if (node.op == "Gather" && !node.inputs.empty() && file.initializers.contains(node.inputs[0]))
      signature.embeds = signature.inputs[0].holds_integers;
  }
  return signature;
}

}  // namespace

// An open batch is given two rows, which is enough to see where they go.
Network import_bytes(std::span<const std::byte> bytes, std::optional<Feed> feed,
                     const std::optional<std::filesystem::path>& folder) {
  const File file = supported_file(bytes, feed ? feed->output : "");
  if (!feed) {
    std::vector<NamedInput> inputs = signature_of(file).inputs;
    for (NamedInput& input : inputs) std::ranges::replace(input.shape, 0, 1);
    feed = Feed{{packed_size(inputs)}, inputs};
  }
  try {
    return network_of(file, batch_of(file).value_or(2), bytes.size(), *feed, folder);
  } catch (const CountsRows&) {
    return network_of(file, 1, bytes.size(), *feed, folder);
  }
}

Network import_file(const std::filesystem::path& path, const Feed& feed) {
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  return with_bytes_of(path, [&](auto bytes) { return import_bytes(bytes, feed, folder); });
}

Signature signature_of(const std::filesystem::path& path, const std::string& output) {
  return with_bytes_of(path,
                       [&](auto bytes) { return signature_of(supported_file(bytes, output)); });
}

}  // namespace dubito::onnx
