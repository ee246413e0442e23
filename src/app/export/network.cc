#include "app/export/network.h"

#include <algorithm>

#include "app/export/columns.h"
#include "app/export/inputs.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "posterior/conformal.h"
#include "posterior/evaluate.h"
#include "storage/json.h"

namespace dubito::exported {
namespace {

constexpr const char* freedom_name = "degrees_of_freedom";

void require_exportable(const PosteriorContents& posterior) {
  if (!posterior.outcome)
    fail("the model observed no site row by row, so it has no predictions to export.");
  const auto& [site, family, parameters] = *posterior.outcome;
  if (family != "categorical" && likelihood_of(*posterior.outcome) == nullptr) {
    fail(
        "ONNX export is for categorical outcomes and the likelihoods that fit offers, but {} is "
        "{}.",
        in_quotes(site), printable(family));
  }
  if (!posterior.fresh_draws.empty()) {
    fail("the site {} is drawn anew for each row, which cannot be exported to ONNX.",
         in_quotes(posterior.fresh_draws.begin()->first));
  }
  for (const auto& [name, value] : parameters) {
    if (name == freedom_name && value.per_row())
      fail("the {} of {} vary by row, which cannot be exported to ONNX.", name, in_quotes(site));
    if (family != "categorical" && value.shape().size() > 1) {
      fail("ONNX export is for one target or a list of them, but the {} of {} has shape {}.", name,
           in_quotes(site), to_string(value.shape()));
    }
  }
}

std::vector<std::string> numbered_names(Index count) {
  std::vector<std::string> names(count);
  for (Index k = 0; k < count; ++k) names[k] = std::to_string(k);
  return names;
}

/// From [rows] to [rows * count].
Wire at_each_place(const Wire& x, Index count) {
  return reshape(op("Expand", {with_axis(x, 1), x.writer->integers({1, count})}), {-1});
}

class NetworkWriter {
 public:
  NetworkWriter(const PosteriorContents& posterior, const ExportOptions& options,
                std::vector<std::string>& warnings)
      : posterior_(posterior),
        outcome_(*posterior.outcome),
        options_(options),
        warnings_(warnings),
        draws_(posterior.draw_count(options.draws)) {
    metadata_["draws"] = std::to_string(draws_);
    metadata_["level"] = fmt::format("{}", options.level);
  }

  std::string write() && {
    const std::optional<Encoding>& encoding = posterior_.encoding;
    const EncodedInputs inputs =
        write_inputs(writer_, posterior_,
                     encoding ? known_cells(*encoding, options_.names, warnings_) : KnownCells());
    std::vector<Value> parameters;
    parameters.reserve(outcome_.parameters.size());
    for (const auto& [name, value] : outcome_.parameters) parameters.push_back(value);
    std::vector<Value> novelty;
    if (const auto& own = posterior_.novelty) novelty = {own->share, own->log_temperature};
    values_ = write_draws(posterior_, options_.draws, inputs.variables, parameters, novelty);

    outcome_.family == "categorical" ? add_classes() : add_targets();
    if (inputs.lies_outside) add({"outside_training", cast(*inputs.lies_outside, Scalar::int64)});
    if (!novelty.empty()) {
      const Shape places = encoding->has_positions() ? encoding->label_shape : Shape();
      const Wire repeated = at_each_place(values_.of_any_draw[0], element_count(places));
      add({"novelty", reshape(repeated, concatenated({-1}, places)), places});
    }
    return std::move(writer_).finish(metadata_, warnings_);
  }

 private:
  void add(const WrittenColumn& column) {
    writer_.output(column.name, column.wire, concatenated({any_rows}, column.shape));
  }

  /// Each label, token or pixel is summarised as a row of its own.
  void add_classes() {
    const std::optional<Encoding>& encoding = posterior_.encoding;
    Shape places = outcome_.parameters.at("logits").shape();
    const std::vector<std::string> classes =
        encoding ? encoding->classes : numbered_names(places.back());
    metadata_["classes"] = nlohmann::json(classes).dump();
    places.pop_back();
    std::optional<Wire> log_temperature;
    if (posterior_.novelty)
      log_temperature = at_each_place(values_.of_any_draw[1], element_count(places));
    const Wire logits = reshape(values_.of_each_draw[0], {draws_, -1, std::ssize(classes)});
    WrittenColumns columns =
        write_class_columns(posterior_, draws_, classes, logits, log_temperature, options_.level);
    if (encoding && encoding->has_labels()) return add_labels(columns);
    for (WrittenColumn& column : columns) {
      column.shape = concatenated(encoding ? encoding->label_shape : places, column.shape);
      add({column.name, reshape(column.wire, concatenated({-1}, column.shape)), column.shape});
    }
  }

  void add_labels(const WrittenColumns& columns) {
    const std::vector<std::string> labels = posterior_.encoding->target_names();
    for (Index k = 0; k < std::ssize(labels); ++k) {
      for (const auto& [name, wire, shape] : columns) {
        if (name == "p_0" || name == "probabilities") continue;
        const Wire by_label = reshape(wire, concatenated({-1, std::ssize(labels)}, shape));
        add({fmt::format("{}_{}", name == "p_1" ? "p" : name, labels[k]), entry(by_label, k, 1),
             shape});
      }
    }
  }

  void add_targets() {
    Index count = 1;
    for (const auto& [name, value] : outcome_.parameters)
      count = std::max(count, element_count(value.shape()));
    const std::vector<std::string> names =
        posterior_.encoding ? posterior_.encoding->target_names() : numbered_names(count);
    bool has_interval = false;
    for (Index k = 0; k < std::ssize(names); ++k) {
      for (WrittenColumn column : write_regression_columns(target_draws(k), options_.level)) {
        has_interval = has_interval || column.name == "lower";
        if (names.size() > 1) column.name += '_' + names[k];
        add(column);
      }
    }
    if (!has_interval) {
      warnings_.push_back(
          fmt::format("\"lower\" and \"upper\" are left out: the quantiles of {} are not exported.",
                      outcome_.family));
    }
    if (!posterior_.correlation.empty())
      warnings_.emplace_back(R"("joint_lower", "joint_upper" and "correlation" are left out.)");
  }

  TargetDraws target_draws(Index k) {
    using Units = LikelihoodParameter::Units;
    const TargetEncoding own =
        posterior_.encoding ? posterior_.encoding->targets[k] : TargetEncoding();
    TargetDraws target{likelihood_of(outcome_)};
    for (const LikelihoodParameter& parameter : layout_of(*target.likelihood, outcome_)) {
      if (parameter.usual) {
        target.constants[parameter.name] = parameter.constant_of(own);
        continue;
      }
      const auto found = outcome_.parameters.find(parameter.name);
      if (found == outcome_.parameters.end()) fail("the outcome lacks its {}.", parameter.name);
      const Index width = element_count(found->second.shape());
      Wire draws = values_.of_each_draw[std::distance(outcome_.parameters.begin(), found)];
      if (!found->second.shape().empty()) draws = entry(draws, k % width, 2);
      if (parameter.units == Units::location || parameter.units == Units::scale)
        draws = draws * own.scaling.scale;
      target.parameters[parameter.name] = draws + parameter.in_units(0, own.scaling);
      if (parameter.name != freedom_name) continue;
      const Tensor freedoms =
          evaluate_draws(posterior_, {&found->second, 1}, {}, 1, options_.draws)[0];
      for (Index draw = 0; draw < draws_; ++draw)
        target.freedoms.push_back(freedoms[draw * width + k % width]);
    }
    if (posterior_.novelty && !posterior_.novelty->factors.empty())
      target.stretch = posterior_.novelty->factors[k];
    if (const std::optional<Calibration>& calibration = posterior_.calibration) {
      target.stretch *= calibration->factors[k];
      target.conformal_distance = conformal_threshold(calibration->scores[k], options_.level);
    }
    return target;
  }

  const PosteriorContents& posterior_;
  const Outcome& outcome_;
  const ExportOptions& options_;
  std::vector<std::string>& warnings_;
  Index draws_;
  Writer writer_;
  DrawnValues values_;
  std::map<std::string, std::string> metadata_;
};

}  // namespace

std::string onnx_network(const PosteriorContents& posterior, const ExportOptions& options,
                         std::vector<std::string>& warnings) {
  require_exportable(posterior);
  return NetworkWriter(posterior, options, warnings).write();
}

}  // namespace dubito::exported
