// A network that is fed on the wrong scale, or read in the wrong order, still gives answers. So
// the other usual readings are tried too, to find any that does clearly better.

#include "app/imported/import_check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "app/imported/frozen_rows.h"
#include "core/key.h"
#include "core/shape.h"
#include "core/text.h"
#include "data/batches.h"
#include "graph/leaves.h"

namespace dubito {
namespace {

/// One row at random from each of some equal stretches: as many as take a second or so.
Examples sample_of(const Examples& all, Index row_work) {
  const Index affordable = std::clamp<Index>(30'000'000'000 / (row_work + 1), 64, 1'000);
  const Index count = std::min(all.rows(), affordable);
  std::vector<Index> rows;
  for (Index i = 0; i < count; ++i) {
    const Index first = i * all.rows() / count;
    rows.push_back(first + number_below((i + 1) * all.rows() / count - first, Key().with(i)));
  }
  return all.pick(rows);
}

/// The answers to the sample, with the options read one way.
struct Reading {
  ImportOptions options;
  std::vector<double> answers;  ///< Each row's class, or its means.
  std::vector<double> errors;   ///< The share of rows that are wrong, or each target's RMSE.
  double loss = 0;              ///< That share, or the mean of RMSE / the target's deviation.
  bool gives_probabilities = false;
};

/// Of [rows, classes]. A network's single output has become the second of two, after a 0.
bool are_probabilities(const Tensor& outputs, Index classes, bool is_single) {
  for (Index first = 0; first < outputs.size(); first += classes) {
    double total = 0;
    for (Index i = first; i < first + classes; ++i) {
      if (!(outputs[i] >= 0 && outputs[i] <= 1)) return false;
      total += outputs[i];
    }
    if (!is_single && std::abs(total - 1) > 0.01) return false;
  }
  return true;
}

class Checker {
 public:
  Checker(const Imported& imported, const TrainingSet& set, const FitOptions& options,
          const Console& console)
      : imported_(imported),
        network_(imported.network),
        set_(set),
        encoding_(set.encoding),
        options_(options),
        console_(console),
        sample_(sample_of(set.training, network_.row_work)) {}

  /// Inputs are standardised by the rows of `set`.
  [[nodiscard]] Reading read(const ImportOptions& import, const TrainingSet& set) const {
    const std::string name = encoding_.input_name();
    const Value x = variable(name, {.shape = encoding_.input_shape(), .per_row = true});
    const Value end =
        network_.frozen(network_end(network_, encoding_), network_input(imported_, x, set, import));
    const Tensor outputs =
        frozen_rows(prediction_from(end, encoding_, import), {{name, sample_.inputs}},
                    network_.row_work, options_, [&](Index) { console_.throw_if_interrupted(); });
    const Index width = outputs.size() / sample_.rows();
    std::vector<double> answers;
    for (Index first = 0; first < outputs.size(); first += width) {
      Index best = 0;
      for (Index k = 0; k < width; ++k) {
        if (outputs[first + k] > outputs[first + best]) best = k;
        if (!encoding_.classifies()) answers.push_back(outputs[first + k]);
      }
      if (encoding_.classifies()) answers.push_back(static_cast<double>(best));
    }
    Reading reading = scored(import, std::move(answers));
    reading.gives_probabilities =
        encoding_.classifies() && !network_.logits && !network_.ends_with_layer &&
        are_probabilities(outputs, width, element_count(end.shape()) == 1);
    return reading;
  }

  /// The other scalings of the inputs, and of a regression's targets.
  [[nodiscard]] std::vector<Reading> rivals(const ImportOptions& import) const {
    std::vector<ImportOptions> ways{import};
    if (!import.input_mean.empty() || !import.input_std.empty()) {
      ways.push_back(import);
      ways.back().input_mean = ways.back().input_std = {};
    }
    for (std::size_t i = 0, count = ways.size(); i < count && !encoding_.classifies(); ++i) {
      ImportOptions way = ways[i];
      way.target_mean = way.target_std = {};
      if (!import.target_mean.empty() || !import.target_std.empty()) ways.push_back(way);
      const Moments moments =
          moments_of(set_.training.observed(encoding_), std::ssize(encoding_.targets), 1);
      way.target_mean = moments.means;
      way.target_std = moments.deviations;
      ways.push_back(way);
    }
    std::vector<Reading> readings;
    for (ImportOptions& way : ways) {
      for (const auto scaling : {InputScaling::none, InputScaling::unit, InputScaling::standard}) {
        if (&way == ways.data() && scaling == input_scaling_for(import, set_)) continue;
        if (encoding_.kind == Encoding::Kind::arrays && scaling != InputScaling::none) continue;
        way.input_scaling = scaling;
        readings.push_back(read(way, {encoding_, sample_}));
      }
    }
    return readings;
  }

  /// Pairs outputs with classes, the commonest pair first. With few rows any order could be fitted.
  [[nodiscard]] Reading with_best_classes(const Reading& reading) const {
    const std::vector<std::string>& classes = encoding_.classes;
    if (!encoding_.classifies() || sample_.rows() < 10 * std::ssize(classes)) return reading;
    std::map<std::pair<std::size_t, std::size_t>, Index> counts;
    for (std::size_t output = 0; output < classes.size(); ++output) {
      for (std::size_t k = 0; k < classes.size(); ++k) counts[{output, k}] = 0;
    }
    for (Index i = 0; i < sample_.rows(); ++i) ++counts[{reading.answers[i], sample_.targets[i]}];
    ImportOptions options = reading.options;
    options.classes = classes;
    std::vector<double> answers = reading.answers;
    while (!counts.empty()) {
      const auto pair =
          std::ranges::max_element(counts, {}, [](const auto& e) { return e.second; })->first;
      options.classes[pair.first] = classes[pair.second];
      for (Index i = 0; i < sample_.rows(); ++i) {
        if (reading.answers[i] == static_cast<double>(pair.first))
          answers[i] = static_cast<double>(pair.second);
      }
      std::erase_if(counts, [&](const auto& entry) {
        return entry.first.first == pair.first || entry.first.second == pair.second;
      });
    }
    return scored(options, std::move(answers));
  }

  /// By a quarter, and for classes by more than luck.
  [[nodiscard]] bool beats(const Reading& rival, const Reading& own) const {
    const double luck = 2 * std::sqrt(own.loss / static_cast<double>(sample_.rows()));
    return rival.loss < 0.75 * own.loss && !is_near_chance(rival) &&
           (!encoding_.classifies() || own.loss - rival.loss > luck);
  }

  [[nodiscard]] bool is_near_chance(const Reading& reading) const {
    return !(skill(reading) >= 0.1);
  }

  /// 0 at chance and 1 at best: R^2, or the mean recall, in which classes count equally so that a
  /// rare one does not make any guess look good.
  [[nodiscard]] double skill(const Reading& reading) const {
    if (!encoding_.classifies()) return 1 - reading.loss * reading.loss;
    std::map<double, double> rows;
    for (const double label : sample_.targets) ++rows[label];
    const double chance = 1 / static_cast<double>(std::max<std::size_t>(rows.size(), 2));
    double recall = 0;
    for (Index i = 0; i < sample_.rows(); ++i) {
      if (reading.answers[i] == sample_.targets[i]) recall += chance / rows[sample_.targets[i]];
    }
    return (recall - chance) / (1 - chance);
  }

  [[nodiscard]] std::string score_of(const Reading& reading) const {
    if (encoding_.classifies()) return fmt::format("accuracy {:.1f}%", 100 * (1 - reading.loss));
    return fmt::format("RMSE {:.4g}", fmt::join(reading.errors, ", "));
  }

  [[nodiscard]] Index rows() const { return sample_.rows(); }

 private:
  [[nodiscard]] Reading scored(const ImportOptions& import, std::vector<double> answers) const {
    const std::size_t count = encoding_.targets.size();
    Reading reading{import, std::move(answers), std::vector<double>(count)};
    for (std::size_t i = 0; i < reading.answers.size(); ++i) {
      const double miss = reading.answers[i] - sample_.targets[i];
      const double loss = encoding_.classifies() ? static_cast<double>(miss != 0) : miss * miss;
      reading.errors[i % count] += loss / static_cast<double>(sample_.rows());
    }
    for (std::size_t k = 0; k < count; ++k) {
      double& error = reading.errors[k];
      if (!encoding_.classifies()) error = std::isnan(error) ? HUGE_VAL : std::sqrt(error);
      const double scale = encoding_.classifies() ? 1 : encoding_.targets[k].scaling.scale;
      reading.loss += error / scale / static_cast<double>(count);
    }
    return reading;
  }

  const Imported& imported_;
  const onnx::Network& network_;
  const TrainingSet& set_;
  const Encoding& encoding_;
  const FitOptions& options_;
  const Console& console_;
  Examples sample_;
};

}  // namespace

std::string reading_flags(ImportOptions options) {
  options = {options.input_scaling, options.input_mean, options.input_std,
             options.target_mean,   options.target_std, options.classes};
  std::vector<std::string> words;
  for (const auto& [flag, value] : given_flags(options))
    words.push_back(fmt::format("{} {}", flag, value));
  return printable(fmt::to_string(fmt::join(words, " ")));
}

ImportCheck check_import(const Imported& imported, const TrainingSet& set,
                         const ImportOptions& import, const FitOptions& options,
                         const Console& console) {
  const Checker checker(imported, set, options, console);
  const Reading own = checker.read(import, set);
  ImportCheck check{.score = fmt::format("{} on {}", checker.score_of(own),
                                         counted(checker.rows(), "training row")),
                    .warnings = {},
                    .errors = own.errors};

  // One change displaces another only if it is clearly better, so the plainer advice stands.
  constexpr double little_loss = 0.1;  // No rival could be clearly better on so few rows.
  const bool is_settled =
      imported.is_large() && set.encoding.classifies() && own.loss < little_loss;
  std::vector<Reading> rescaled = is_settled ? std::vector<Reading>() : checker.rivals(import);
  rescaled.push_back(own);
  std::vector<Reading> both;
  both.reserve(rescaled.size());
  for (const Reading& rival : rescaled) both.push_back(checker.with_best_classes(rival));
  Reading best = own;
  for (const Reading& rival :
       {checker.with_best_classes(own), std::ranges::min(rescaled, {}, &Reading::loss),
        std::ranges::min(both, {}, &Reading::loss)}) {
    if (checker.beats(rival, best)) best = rival;
  }
  constexpr double good_skill = 0.5;
  check.does_well = checker.skill(own) > good_skill;
  check.could_do_well = checker.skill(best) > good_skill;
  check.knows_nothing = checker.is_near_chance(best);
  check.gives_probabilities = own.gives_probabilities;
  if (best.loss < own.loss) {
    constexpr Index enough_rows = 50;
    if (check.could_do_well && checker.rows() >= enough_rows) check.better_reading = best.options;
    check.warnings.push_back(fmt::format(
        "the imported network seems to be misread: it has {}, but {} with {}. Pass what matches "
        "its training.",
        check.score, checker.score_of(best), reading_flags(best.options)));
  } else if (checker.is_near_chance(own)) {
    check.warnings.push_back(fmt::format(
        "the imported network has {}, which is little or no better than {}. Check the order of the "
        "inputs, --input-scaling, --input-mean, --input-std and {}.",
        check.score, set.encoding.classifies() ? "chance" : "the target's mean",
        set.encoding.classifies() ? "--classes" : "--target-mean and --target-std"));
  }
  return check;
}

}  // namespace dubito
