#include "app/imported/import_model.h"

#include <algorithm>
#include <cmath>

#include "app/networks/class_site.h"
#include "core/fail.h"
#include "dubito/ops.h"
#include "nn/layers.h"

namespace dubito {
namespace {

/// The network gives the mean. The noise has one scale for each target, which starts at its RMSE.
void add_regression(Model& model, const Value& means, const Encoding& encoding,
                    const std::vector<double>& errors, const std::string& likelihood) {
  constexpr double least_scale = 1e-6;  // float32 cannot place a standardised target more finely.
  if (likelihood != "auto" && likelihood != "normal" && likelihood != "student-t") {
    fail("an imported network gives only a mean, so --likelihood must be normal or student-t.");
  }
  std::vector<double> centres;
  std::vector<double> scales;
  std::vector<double> log_errors;
  for (const TargetEncoding& target : encoding.targets) {
    const double error = errors[scales.size()] / target.scaling.scale;
    if (!std::isfinite(error)) fail("the imported network's answers are not finite.");
    centres.push_back(target.scaling.centre);
    scales.push_back(target.scaling.scale);
    log_errors.push_back(std::log(std::max(error, least_scale)));
  }
  const Shape shape = encoding.target_shape();
  const std::string name = Encoding::target_site;
  const Value location = (means - Value(Tensor(shape, centres))) / Value(Tensor(shape, scales));
  const Tensor start(shape, log_errors);
  const Value log_scale = model.random(name + ".log_scale", Normal(Value(start), 1), shape,
                                       {.spread = 0, .trained = start});
  const Value scale = exp(log_scale) + least_scale;
  model.random(name, likelihood != "student-t"
                         ? Normal(location, scale)
                         : StudentT(nn::degrees_of_freedom(model, name, shape), location, scale));
}

}  // namespace

Model imported_model(const Imported& imported, const nn::Import& random, const FitCommand& command,
                     const TrainingSet& set, const ImportCheck& check) {
  const onnx::Network& network = imported.network;
  const Encoding& encoding = set.encoding;
  Model model;
  const Value x = model.input(encoding.input_name(), encoding.input_shape());
  const Value end = network.declared(model, network_end(network, encoding),
                                     network_input(imported, x, set, command.import), random);
  const Value prediction = prediction_from(end, encoding, command.import);
  if (encoding.classifies()) {
    add_class_site(model, prediction, encoding);
  } else {
    add_regression(model, prediction, encoding, check.errors, command.likelihood);
  }
  return model;
}

}  // namespace dubito
