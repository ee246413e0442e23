#pragma once

#include "python/casters.h"

/// The extension module dubito._core, in the order in which its parts must be bound. Its stubs in
/// python/dubito/_core are made from these bindings, by the build target python_stubs.
namespace dubito::python {

using nb::literals::operator""_a;

/// For a call that takes a while, and touches no Python object.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_ops(nb::module_ ops);
void bind_scan(nb::module_ ops);
void bind_distributions(nb::module_ distributions);
void bind_model(const nb::module_& model);
void bind_layers(nb::module_ layers);
void bind_guides(nb::module_ guides);
void bind_posterior(nb::module_& core);
void bind_inference(nb::module_& core);
void bind_commands(nb::module_& core);
void bind_networks(nb::module_& core);
void bind_pictures(nb::module_& core);

}  // namespace dubito::python
