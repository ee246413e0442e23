#pragma once

#include "onnx/call.h"

namespace dubito::onnx {

/// Throws InputError, naming every op and attribute that cannot be imported.
void require_supported(const Graph& graph);

bool only_reshapes(std::string_view op);

/// Walks a file's nodes in order, and builds the graph that they describe.
class Importer {
 public:
  Importer(const File& file, std::size_t bytes, const std::optional<std::filesystem::path>& folder,
           bool has_open_batch);

  void define(std::string_view name, Operand operand);
  void run(const Graph& graph);
  const Operand& operand_named(std::string_view name);

  ImportContext& context() { return context_; }
  [[nodiscard]] bool starts_with_layer() const { return starts_with_layer_; }
  [[nodiscard]] bool ends_with_layer() const { return ends_with_layer_; }

 private:
  void apply(const FileNode& node);
  std::vector<Operand> results_of(Call call);
  std::vector<Operand> run_subgraph(const Graph& graph, const std::vector<Operand>& inputs);

  Budget budget_;
  TensorReader tensors_;
  ImportContext context_;
  std::map<std::string_view, std::string_view> initializers_;
  std::map<std::string_view, Operand> operands_;
  std::map<std::string_view, Index> uses_;  ///< Of a tensor's numbers, not merely of its shape.
  std::size_t applied_ = 0;
  bool starts_with_layer_ = true;
  bool ends_with_layer_ = false;
};

}  // namespace dubito::onnx
