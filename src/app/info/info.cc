#include "app/info/info.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/command_files.h"
#include "app/commands.h"
#include "app/describe.h"
#include "app/evaluate/calibrating.h"
#include "app/explain/relevance.h"
#include "app/fit/health.h"
#include "app/info/describe_json.h"
#include "core/shape.h"
#include "core/text.h"
#include "posterior/contents.h"
#include "posterior/health_json.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

using OrderedJson = nlohmann::ordered_json;
using Lines = std::vector<std::vector<std::string>>;

Index parameter_count(const PosteriorContents& contents) {
  Index count = 0;
  for (const auto& [name, value] : contents.latents) {
    if (std::ranges::count(contents.deterministics, name) == 0)
      count += element_count(value.shape());
  }
  return count;
}

std::string precision_name(const PosteriorContents& contents) {
  return contents.precision() == ElementType::float64 ? "float64" : "float32";
}

std::string as_json(const PosteriorContents& contents, const std::vector<Relevance>& ranking) {
  const FitRecord& record = contents.record;
  OrderedJson json;
  if (contents.encoding) add_encoding(*contents.encoding, json);
  if (!record.network.empty()) json["network"] = record.network;
  if (contents.outcome) json["family"] = contents.outcome->family;
  json["method"] = record.method;
  json["options"] = record.options;
  for (const auto& [name, word] : record.choices) json["options"][name] = word;
  json["rows"] = record.rows;
  json["steps"] = record.steps;
  json["warmup"] = record.warmup;
  json["batch"] = record.batch;
  json["chains"] = record.chains;
  json["seed"] = record.seed;
  json["precision"] = precision_name(contents);
  json["draws"] = contents.draw_count({});
  json["parameters"] = parameter_count(contents);
  json["sites"] = OrderedJson::object();
  for (const auto& [name, value] : contents.latents) json["sites"][name] = value.shape();
  if (const std::optional<DescriptionLength>& bits = contents.description_length) {
    json["description_length"] = {{"prior", bits->prior},
                                  {"weights", bits->weights},
                                  {"misfits", bits->misfits},
                                  {"total", bits->total()}};
  }
  if (!contents.hyperparameters.empty()) json["hyperparameters"] = contents.hyperparameters;
  if (contents.health) json["health"] = health_to_json<OrderedJson>(*contents.health);
  if (const std::optional<Calibration>& calibration = contents.calibration) {
    json["calibration"] = {{"rows", calibration->rows}, {"by_class", calibration->by_class}};
    if (predicts_classes(contents.outcome->family)) {
      json["calibration"]["temperature"] = calibration->factors.front();
      for (const std::vector<double>& scores : calibration->class_scores) {
        json["calibration"]["class_rows"].push_back(scores.size());
      }
    } else {
      json["calibration"]["stretches"] = calibration->factors;
    }
  }
  if (contents.novelty) json["novelty"] = {{"factors", contents.novelty->factors}};
  for (const auto& [column, share] : ranking) {
    json["relevance"].push_back({{"column", column}, {"share", share}});
  }
  // In ASCII, every control character is escaped.
  return json.dump(2, ' ', /*ensure_ascii=*/true, OrderedJson::error_handler_t::replace) + '\n';
}

Lines summary_lines(const PosteriorContents& contents) {
  const FitRecord& record = contents.record;
  std::string method = record.method;
  for (const auto& [name, value] : record.options) method += fmt::format(", {} {}", name, value);
  for (const auto& [name, word] : record.choices) method += fmt::format(", {} {}", name, word);

  Lines lines;
  if (contents.encoding) lines.push_back({"task", describe_task(*contents.encoding)});
  if (!record.network.empty()) lines.push_back({"network", printable(record.network)});
  if (contents.outcome) lines.push_back({"family", printable(contents.outcome->family)});
  lines.push_back({"method", printable(method)});
  lines.push_back({"fit", fmt::format("{}, {} of {} ({} of warm-up), batch {}, seed {}",
                                      counted(record.rows, "row"), counted(record.chains, "chain"),
                                      counted(record.steps, "step"), record.warmup, record.batch,
                                      record.seed)});
  lines.push_back(
      {"posterior",
       fmt::format("{} of {} in {}", counted(contents.draw_count({}), "draw"),
                   counted(parameter_count(contents), "parameter"), precision_name(contents))});
  if (contents.description_length)
    lines.push_back({"length", describe_length(*contents.description_length)});
  for (const auto& [name, values] : contents.hyperparameters)
    lines.push_back({printable(name), fmt::format("{:.3g}", fmt::join(values, ", "))});
  if (contents.novelty) {
    const std::vector<double>& factors = contents.novelty->factors;
    const std::string of_all = fmt::format(
        "; on all, the {} {:#.3g}", contents.encoding->classifies() ? "temperature" : "stretch",
        fmt::join(factors, ", "));
    lines.push_back({"novelty", "less sure of unfamiliar rows" + (factors.empty() ? "" : of_all)});
  }
  if (contents.calibration) lines.push_back({"calibration", describe_calibration(contents)});
  return lines;
}

std::string as_text(const PosteriorContents& contents, const std::vector<Relevance>& ranking) {
  std::string text = fmt::format("Model\n{}", aligned(summary_lines(contents)));
  if (contents.encoding) text += fmt::format("Inputs\n{}", describe_inputs(*contents.encoding));
  text += describe_relevance(ranking);
  Lines sites;
  for (const auto& [name, value] : contents.latents) {
    sites.push_back({printable(name), to_string(value.shape())});
  }
  text += fmt::format("Sites\n{}", aligned(sites));
  if (!contents.health) return text;
  text += describe_health(*contents.health) + '\n';
  for (const std::string& warning : contents.health->warnings) {
    text += fmt::format("  - {}\n", printable(warning));
  }
  return text;
}

}  // namespace

std::string info_text(const Posterior& posterior) {
  return as_text(PosteriorContents::of(posterior), rank_inputs(posterior));
}

std::string info_json(const Posterior& posterior) {
  return as_json(PosteriorContents::of(posterior), rank_inputs(posterior));
}

void run(const InfoCommand& command, const Console& console) {
  require_apart({.inputs = {{"MODEL", command.model}}});
  const Posterior posterior = Posterior::load(command.model);
  console.print(command.json ? info_json(posterior) : info_text(posterior));
}

}  // namespace dubito
