#include "app/export/state_dict.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "inference/methods/methods.h"
#include "ops/compute.h"
#include "posterior/evaluate.h"
#include "storage/json.h"

namespace dubito {
namespace {

/// A site of the likelihood, such as the scale of a regression's noise.
bool is_of_likelihood(const std::string& site) {
  return site.starts_with(std::string(Encoding::target_site) + '.');
}

/// Whether an exporter made the name up, for a tensor that it computed from the module's.
bool is_made_up(const std::string& name) {
  // As "val_12" or "184". A submodule's parameters have a dot.
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const bool is_numbered =
      stem != name && stem.find('.') == std::string::npos && (stem.empty() || stem.back() == '_');
  return is_numbered || name.starts_with("onnx::") || name.find('/') != std::string::npos;
}

/// load_state_dict would pass over any other name without a word, unless it were strict.
void require_parameter_name(const std::string& name) {
  if (name.ends_with(":folded") || is_made_up(name)) {
    fail(
        "{} is no parameter of the module, but a tensor that PyTorch's exporter computed. "
        "dynamo=False, do_constant_folding=False keeps a batch norm apart, and dynamo=True keeps "
        "the names of attention. Export the module so and fit again, or write *.onnx.",
        in_quotes(name));
  }
  if (const std::size_t colon = name.find(':'); colon != std::string::npos) {
    fail(
        "several layers share {}, and each has draws of its own, which one parameter cannot hold. "
        "Write *.onnx.",
        in_quotes(name.substr(0, colon)));
  }
}

void require_module(const PosteriorContents& posterior) {
  // Only an imported network's record says what it was run "on".
  if (posterior.record.network.find(" on ") == std::string::npos) {
    fail(
        "safetensors are for the PyTorch module behind --net FILE.onnx, but this model {}. Write "
        "*.onnx.",
        posterior.record.network.empty()
            ? "was written by hand"
            : "has the network " + in_quotes(posterior.record.network));
  }
  if (method_traits(posterior.record.method).masks_layers) {
    fail("the draws of {} are masks, and its weights are the same in all. Write *.onnx.",
         posterior.record.method);
  }
}

}  // namespace

TensorFile state_dicts(const PosteriorContents& posterior, const DrawOptions& options,
                       std::vector<std::string>& warnings) {
  require_module(posterior);
  std::vector<Value> sites;
  for (const auto& [name, value] : posterior.latents) {
    if (!is_of_likelihood(name)) require_parameter_name(name);
    sites.push_back(value);
  }
  const std::vector<Tensor> draws = evaluate_draws(posterior, sites, {}, 1, options);

  TensorFile file;
  file.metadata = {{"format", "pt"}, {"draws", std::to_string(posterior.draw_count(options))}};
  for (auto next = draws.begin(); const auto& [name, value] : posterior.latents) {
    const Tensor& own = *next++;
    if (!is_of_likelihood(name)) {
      file.tensors[name] = reshaped(own, without_first_axis(own.shape()));
      continue;
    }
    std::vector<double> numbers(own.size());
    for (Index i = 0; i < own.size(); ++i) numbers[i] = own[i];
    file.metadata[name] = nlohmann::json(numbers).dump();
  }

  if (method_traits(posterior.record.method).linearises) {
    warnings.push_back(
        fmt::format("{} predicts with the network made linear in its weights. Unless only the last "
                    "layer is random, the module will answer otherwise with these draws.",
                    posterior.record.method));
  }
  if (posterior.calibration || posterior.novelty) {
    warnings.emplace_back(
        "the draws hold the weights alone. predict adds its calibration and its doubt of "
        "unfamiliar rows, which only *.onnx holds.");
  }
  return file;
}

}  // namespace dubito
