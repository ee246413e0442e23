#pragma once

#include "onnx/call.h"

/// Recording the weights that become sites, and where they came from.
namespace dubito::onnx {

struct LayerVariables {
  Value weights;
  Value bias;
};

/// The path of the PyTorch module that a node belongs to, as "body.0.fc". Empty if it is not known.
std::string module_of(const FileNode& node);

/// Records a layer. The weights' last axis counts its outputs.
LayerVariables add_layer(ImportContext& context, const std::string& name, std::string_view kind,
                         const ConstantTensor& weights, Source source);

/// The same for a node whose weights are its second input, times `gain`, and whose bias is any
/// third, times `bias_gain`. `restore` lays such weights out as that input is.
LayerVariables add_layer(Call& call, std::string_view kind, const ConstantTensor& weights,
                         const std::function<Value(const Value&)>& restore, double gain = 1,
                         std::optional<double> bias_gain = {});

/// Marks the output as the newest layer's.
Activation finish_layer(Call& call, Activation output, Index fan_in);

/// Notes that the tensor of that name was the last to be folded into the layer's bias, as `gain`
/// times its numbers. Changes of the bias are put down to the first such tensor.
void note_bias_source(WeightLayer& layer, std::string_view name, const ConstantTensor& tensor,
                      double gain = 1);

/// Adds `shift`, which has that name, to the layer that made `output`, if there is one and `shift`
/// is a bias of its.
bool fold_bias(const Activation& output, const ConstantTensor& shift, std::string_view name,
               ImportContext& context);

/// One number of that input for each of `count` channels, or one for them all.
std::vector<double> channel_numbers(const Call& call, std::size_t input, Index count);

}  // namespace dubito::onnx
