// Walks a file's nodes in order, and builds the graph that they describe.

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "onnx/call.h"
#include "onnx/feeding.h"
#include "onnx/squeezed.h"
#include "onnx/typing.h"

namespace dubito::onnx {
namespace {

const OpSpec* spec_of(std::string_view name) {
  static const std::vector<OpSpec> specs = [] {
    std::vector<OpSpec> all;
    for (const auto family :
         {elementwise_ops, layer_ops, pool_ops, reduction_ops, selection_ops, shape_ops}) {
      for (const OpSpec& spec : family()) all.push_back(spec);
    }
    return all;
  }();
  const auto found = std::ranges::find(specs, name, &OpSpec::name);
  return found == specs.end() ? nullptr : &*found;
}

/// An attribute that is not understood could change the answer, so it is refused as an op is.
void require_supported(const File& file) {
  constexpr Index oldest_opset = 7;
  constexpr std::size_t longest_name = 60;
  std::set<std::string> unsupported;
  for (const FileNode& node : file.nodes) {
    const OpSpec* spec = spec_of(node.op);
    if (spec == nullptr) {
      unsupported.insert(printable(node.op.substr(0, longest_name)));
      continue;
    }
    const std::vector<std::string> known = split(spec->attributes, ' ');
    for (const auto& [name, value] : node.attributes) {
      if (std::ranges::count(known, name) > 0) continue;
      unsupported.insert(fmt::format("{} with {}", node.op, in_quotes(name)));
    }
  }
  if (!unsupported.empty()) {
    fail("it uses {} that dubito lacks: {}.", counted(std::ssize(unsupported), "op"),
         fmt::join(unsupported, ", "));
  }
  if (file.opset < oldest_opset) {
    fail("it has opset {}, but needs {} or later. Export it again.", file.opset, oldest_opset);
  }
  if (file.input_shape.empty()) fail("its input declares no shape with a batch axis.");
}

void require_modest(const Operand& operand) {
  constexpr Index largest_row = Index{1} << 26;
  if (rank_of(operand) > static_cast<Index>(most_axes)) {
    fail("its result has more than {} axes.", most_axes);
  }
  const auto* activation = std::get_if<Activation>(&operand);
  if (activation != nullptr && element_count(activation->shape()) > largest_row) {
    fail("a row of shape {} is too large.", to_string(activation->shape()));
  }
}

bool only_reshapes(std::string_view op) {
  static const std::set<std::string_view> ops{"Cast",    "Flatten", "Identity",
                                              "Reshape", "Squeeze", "Unsqueeze"};
  return ops.contains(op);
}

class Importer {
 public:
  Importer(const File& file, std::size_t bytes, const std::optional<std::filesystem::path>& folder)
      : file_(file),
        tensors_(folder, budget_),
        context_{.opset = file.opset,
                 .batch = file.input_shape[0] ? static_cast<double>(*file.input_shape[0]) : NAN,
                 .budget = budget_,
                 .tensors = tensors_} {
    budget_.grant_for(bytes);
    ++uses_[file.output];
    for (const FileNode& node : file.nodes) {
      for (const std::string_view name : node.inputs) uses_[name] += node.op == "Shape" ? 0 : 1;
    }
  }

  Network run(const Activation& input) && {
    const DataType input_type = type_numbered(file_.input_type);
    define(file_.input, typed_input(input, input_type));
    for (const FileNode& node : file_.nodes) {
      try {
        apply(node);
      } catch (const InputError& error) {
        const std::string_view name = node.name.empty() ? node.outputs[0] : node.name;
        fail("in its {} node {}, {}", node.op, in_quotes(name), error.what());
      }
    }
    if (context_.layers.empty()) fail("it has no Conv, Gemm or MatMul, so no weights to infer.");
    const Value output = result_named(file_.output);
    std::optional<Value> logits;
    if (const auto name = logits_name()) logits = reshape(result_named(*name), output.shape());
    return {std::move(context_.layers),
            output,
            logits,
            context_.row_work,
            is_whole(input_type),
            starts_with_layer_,
            ends_with_layer_};
  }

 private:
  void apply(const FileNode& node) {
    Call call{.node = node, .inputs = {}, .context = context_};
    for (const std::string_view name : node.inputs) {
      call.inputs.push_back(name.empty() ? std::nullopt : std::optional(operand_named(name)));
    }
    require_countable_axes(call);
    const Operand first = spec_of(node.op)->import(call);
    define_result(call, 0, first);
    for (std::size_t i = 0; i < call.later_outputs.size(); ++i) {
      define_result(call, i + 1, call.later_outputs[i]);
    }
    if (const auto* activation = std::get_if<Activation>(&first);
        activation != nullptr && !only_reshapes(node.op)) {
      ends_with_layer_ = activation->layer.has_value();
      starts_with_layer_ = starts_with_layer_ && !context_.layers.empty();
    }
    // Constants are dropped after their last use, or the weights would be held twice.
    for (const std::string_view name : node.inputs) {
      if (file_.initializers.contains(name) && uses_[name] == 1) operands_.erase(name);
    }
  }

  void define_result(const Call& call, std::size_t output, const Operand& result) {
    Operand operand = typed(call, result);
    if (auto* activation = std::get_if<Activation>(&operand)) {
      activation->is_squeezed = gives_squeezed(call);
    }
    define(call.node.outputs[output], std::move(operand));
  }

  void define(std::string_view name, Operand operand) {
    require_modest(operand);
    auto* activation = std::get_if<Activation>(&operand);
    if (activation != nullptr && uses_[name] != 1) activation->layer.reset();
    operands_.insert_or_assign(name, std::move(operand));
  }

  const Operand& operand_named(std::string_view name) {
    if (!operands_.contains(name)) {
      const auto tensor = file_.initializers.find(name);
      if (tensor == file_.initializers.end()) {
        fail("{} is not a weight, nor a result that dubito has computed.", in_quotes(name));
      }
      define(name, tensors_.read(tensor->second));
    }
    return operands_.at(name);
  }

  Value result_named(std::string_view name) {
    const auto* activation = std::get_if<Activation>(&operand_named(name));
    if (activation == nullptr) fail("its output does not depend on its input.");
    return unless_inexact(activation->plain(), context_.inexact);
  }

  /// Looks back from the output, through changes of shape and a logarithm, for a final squashing.
  [[nodiscard]] std::optional<std::string_view> logits_name() const {
    std::string_view name = file_.output;
    for (const FileNode& node : std::views::reverse(file_.nodes)) {
      if (node.outputs[0] != name) continue;
      const std::string& op = node.op;
      if (op == "Softmax" || op == "LogSoftmax" || op == "Sigmoid") return node.inputs[0];
      if (!only_reshapes(op) && op != "Log") break;
      name = node.inputs[0];
    }
    return std::nullopt;
  }

  const File& file_;
  Budget budget_;
  TensorReader tensors_;
  ImportContext context_;
  std::map<std::string_view, Operand> operands_;
  std::map<std::string_view, Index> uses_;  ///< Of a tensor's numbers, not merely of its shape.
  bool starts_with_layer_ = true;
  bool ends_with_layer_ = false;
};

Shape row_of(const File& file, Index open_length) {
  Shape shape;
  for (const auto& length : file.input_shape) shape.push_back(length.value_or(open_length));
  return without_first_axis(shape);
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

}  // namespace

Network import_bytes(std::span<const std::byte> bytes, const std::optional<Shape>& row,
                     const std::optional<std::filesystem::path>& folder) {
  const File file = parse_file(text_of(bytes));
  require_supported(file);
  const OpenShape declared(file.input_shape.begin() + 1, file.input_shape.end());
  const Value x =
      variable(Network::input_name, {.shape = row.value_or(row_of(file, 1)), .per_row = true});
  return Importer(file, bytes.size(), folder).run(row ? fed(x, declared) : Activation(x));
}

Network import_file(const std::filesystem::path& path, const Shape& row) {
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  return with_bytes_of(path, [&](auto bytes) { return import_bytes(bytes, row, folder); });
}

bool computes_in_double(const std::filesystem::path& path) {
  return with_bytes_of(path, [](auto bytes) {
    constexpr auto type = static_cast<Index>(DataType::float64);
    const File file = parse_file(text_of(bytes));
    return file.input_type == type || std::ranges::any_of(file.nodes, [](const FileNode& node) {
             const auto to = node.attributes.find("to");
             return to != node.attributes.end() && to->second.numbers == std::vector<double>{type};
           });
  });
}

std::optional<Shape> declared_rows(const std::filesystem::path& path) {
  return with_bytes_of(path, [](auto bytes) {
    const File file = parse_file(text_of(bytes));
    require_supported(file);
    const Shape shape = row_of(file, 0);
    return std::ranges::count(shape, 0) == 0 ? std::optional(shape) : std::nullopt;
  });
}

}  // namespace dubito::onnx
