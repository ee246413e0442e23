#include "posterior/calibration_file.h"

#include "core/fail.h"
#include "core/shape.h"
#include "posterior/json.h"

namespace dubito {
namespace {

std::string scores_name(std::size_t group) { return fmt::format("calibration/scores/{}", group); }

void check_against(const Calibration& calibration, const std::optional<Outcome>& outcome) {
  const auto shape_of = [&](const char* name) -> std::optional<Shape> {
    if (!outcome || !outcome->parameters.contains(name)) return std::nullopt;
    return outcome->parameters.at(name).shape();
  };
  const std::optional<Shape> logits = shape_of("logits");
  const std::optional<Shape> location = shape_of("location");
  if (logits && outcome->family == "categorical") {
    check_calibration(calibration, element_count(*logits), 1);
  } else {
    const bool locates =
        location && location == shape_of("scale") && outcome->family != "categorical";
    check_calibration(calibration, 0, locates ? element_count(*location) : 0);
  }
}

}  // namespace

void pack_calibration(const Calibration& calibration, TensorFile& file) {
  file.metadata["calibration"] = nlohmann::json{
      {"factors", calibration.factors},
      {"by_class", calibration.by_class},
      {"rows", calibration.rows},
      {"draws", calibration.draws},
      {"fingerprint",
       calibration.fingerprint}}.dump();
  for (std::size_t group = 0; group < calibration.scores.size(); ++group) {
    const std::vector<double>& scores = calibration.scores[group];
    file.tensors[scores_name(group)] = Tensor({std::ssize(scores)}, scores);
  }
}

std::optional<Calibration> unpack_calibration(const TensorFile& file,
                                              const std::optional<Outcome>& outcome) {
  if (!file.metadata.contains("calibration")) return std::nullopt;
  const nlohmann::json json = parse_json(file.metadata.at("calibration"));
  require_integers(json, {"rows", "draws", "fingerprint"});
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
  check_against(calibration, outcome);
  return calibration;
}

}  // namespace dubito
