#include "posterior/calibration_file.h"

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/outcome.h"
#include "predictive/likelihoods/likelihood.h"
#include "storage/json.h"

namespace dubito {
namespace {

std::string scores_name(std::size_t group) { return fmt::format("calibration/scores/{}", group); }

constexpr const char* class_scores_name = "calibration/class_scores";

/// Cuts the stored scores into runs of each class's rows.
std::vector<std::vector<double>> split_by_class(const TensorFile& file,
                                                const std::vector<Index>& class_rows) {
  constexpr std::string_view mismatch = "its calibration's \"class_rows\" do not match its scores.";
  if (!file.tensors.contains(class_scores_name)) fail("{}", mismatch);
  std::span<const double> rest = file.tensors.at(class_scores_name).values<double>();
  std::vector<std::vector<double>> split;
  for (const Index rows : class_rows) {
    if (rows < 0 || rows > std::ssize(rest)) fail("{}", mismatch);
    split.emplace_back(rest.begin(), rest.begin() + rows);
    rest = rest.subspan(rows);
  }
  if (!rest.empty()) fail("{}", mismatch);
  return split;
}

void check_against(const Calibration& calibration, const std::optional<Outcome>& outcome) {
  const auto shape_of = [&](const char* name) -> std::optional<Shape> {
    if (!outcome || !outcome->parameters.contains(name)) return std::nullopt;
    return outcome->parameters.at(name).shape();
  };
  const std::optional<Shape> logits = shape_of("logits");
  const LikelihoodSpec* likelihood = outcome ? likelihood_of(*outcome) : nullptr;
  const std::optional<Shape> location =
      likelihood != nullptr ? shape_of(likelihood->parameters[0].name.c_str()) : std::nullopt;
  if (logits && outcome->family == "categorical") {
    check_calibration(calibration, logits->empty() ? 1 : logits->back(), 1);
  } else if (outcome && outcome->family == "bernoulli") {
    check_calibration(calibration, 2, 1);
  } else if (outcome && likelihood == nullptr) {
    const Distribution distribution = distribution_named(outcome->family, outcome->parameters);
    check_calibration(calibration, 0, draw_type(distribution).size());
  } else {
    const bool locates = location && (!likelihood->is_symmetric || location == shape_of("scale"));
    check_calibration(calibration, 0, locates ? element_count(*location) : 0);
  }
}

}  // namespace

void pack_calibration(const Calibration& calibration, TensorFile& file) {
  nlohmann::json json{{"factors", calibration.factors},
                      {"by_class", calibration.by_class},
                      {"rows", calibration.rows},
                      {"draws", calibration.draws},
                      {"fingerprint", calibration.fingerprint}};
  std::vector<double> joined;
  for (const std::vector<double>& scores : calibration.class_scores) {
    json["class_rows"].push_back(scores.size());
    joined.insert(joined.end(), scores.begin(), scores.end());
  }
  if (!calibration.class_scores.empty()) {
    file.tensors[class_scores_name] = Tensor({std::ssize(joined)}, joined);
  }
  file.metadata["calibration"] = json.dump();
  for (std::size_t group = 0; group < calibration.scores.size(); ++group) {
    const std::vector<double>& scores = calibration.scores[group];
    file.tensors[scores_name(group)] = Tensor({std::ssize(scores)}, scores);
  }
}

std::optional<Calibration> unpack_calibration(const TensorFile& file,
                                              const std::optional<Outcome>& outcome) {
  if (!file.metadata.contains("calibration")) return std::nullopt;
  const nlohmann::json json = parse_json(file.metadata.at("calibration"));
  require_integers(json, {"rows", "draws", "fingerprint", "class_rows"});
  Calibration calibration;
  json.at("factors").get_to(calibration.factors);
  json.at("by_class").get_to(calibration.by_class);
  json.at("rows").get_to(calibration.rows);
  json.at("draws").get_to(calibration.draws);
  json.at("fingerprint").get_to(calibration.fingerprint);
  for (std::size_t group = 0; file.tensors.contains(scores_name(group)); ++group) {
    const std::span scores = file.tensors.at(scores_name(group)).values<double>();
    calibration.scores.emplace_back(scores.begin(), scores.end());
  }
  if (json.contains("class_rows")) {
    calibration.class_scores =
        split_by_class(file, json.at("class_rows").get<std::vector<Index>>());
  }
  check_against(calibration, outcome);
  return calibration;
}

}  // namespace dubito
