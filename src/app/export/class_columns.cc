// predictive/class_mixture.cc, dispersal.cc and recalibration.cc, with their loops as array sums.

#include "app/export/columns.h"
#include "posterior/conformal.h"

namespace dubito::exported {
namespace {

/// A reduction over the classes that keeps their axis.
Wire over_classes(std::string_view name, const Wire& x) {
  return op(name, {x, x.writer->integers({-1})});
}

Wire normalised(const Wire& logits) {
  const Wire shifted = logits - over_classes("ReduceMax", logits);
  return shifted - log(over_classes("ReduceSum", exp(shifted)));
}

struct ClassDraws {
  Wire each;        ///< Probabilities, as [draws, rows, classes].
  Wire log_pooled;  ///< Of their mean, which may be too small to hold itself.

  explicit ClassDraws(const Wire& logits) {
    const Wire logs = normalised(logits);
    const Wire largest = maximum(reduce("ReduceMax", logs, 0), -1e300);
    each = exp(logs);
    log_pooled = largest + log(mean(exp(logs - largest), 0));
  }

  /// A class that is to lose mass leaves the first draws, and one that is to gain fills what they
  /// gave up, each in turn. Running sums say how far each has come.
  void disperse(const Wire& log_temperature, Index draws) {
    const Wire range =
        over_classes("ReduceMax", log_pooled) - over_classes("ReduceMin", log_pooled);
    const Wire temperature = minimum(exp(minimum(log_temperature, 100)), 1 + 1e4 * range);
    const Wire wanted =
        where(log_temperature > 0, normalised(log_pooled / temperature), log_pooled);
    const Wire change = static_cast<double>(draws) * (exp(wanted) - exp(log_pooled));

    const Wire offered = each * (1 - minimum(exp(wanted - log_pooled), 1e-4));
    const Wire taken = clamp(-change - sum_before(offered, 0), 0, offered);
    const Wire freed = over_classes("ReduceSum", taken);
    const Wire due = maximum(change, 0);
    const Wire waiting = sum_before(freed, 0) - sum_before(due, -1);
    // The last draw takes whatever rounding has left over.
    std::vector<double> spare(draws);
    spare.back() = unbounded;
    const Wire room = freed + reshape(each.writer->numbers(spare), {-1, 1, 1});
    each = each - taken + (clamp(waiting + room, 0, due) - clamp(waiting, 0, due));
    log_pooled = wanted;
  }

  /// A class that is to lose mass gives up the same share in every draw, and the others split that.
  void temper(double temperature) {
    const Wire wanted = normalised(log_pooled / temperature);
    const Wire kept = where(wanted < log_pooled, exp(wanted - log_pooled), 1);
    const Wire given = over_classes("ReduceSum", each * (1 - kept));
    const Wire usual = mean(given, 0);
    each = each * kept +
           maximum(exp(wanted) - exp(log_pooled), 0) * where(usual > 0, given / usual, 1);
    log_pooled = wanted;
  }
};

Wire entropy_of(const Wire& p) { return -sum(where(equal(p, 0), 0, p * log(p)), -1); }

}  // namespace

WrittenColumns write_class_columns(const PosteriorContents& posterior, Index draws,
                                   std::span<const std::string> classes, const Wire& logits,
                                   const std::optional<Wire>& log_temperature, double level) {
  Writer& writer = *logits.writer;
  const Index count = std::ssize(classes);
  ClassDraws drawn(logits);
  if (log_temperature) drawn.disperse(with_axis(*log_temperature, 1), draws);
  if (posterior.novelty && !posterior.novelty->factors.empty())
    drawn.temper(posterior.novelty->factors.front());
  if (posterior.calibration) drawn.temper(posterior.calibration->factors.front());

  const Wire& each = drawn.each;
  const Wire pooled = exp(drawn.log_pooled);
  const Wire top = op(Scalar::int64, "ArgMax", {drawn.log_pooled}, {{"axis", 1}, {"keepdims", 0}});
  const Wire entropy = entropy_of(pooled);
  const Wire expected_entropy = mean(entropy_of(each), 0);
  WrittenColumns columns{
      {"prediction", posterior.encoding ? gather(writer.texts(classes), top) : top},
      {"confidence", reduce("ReduceMax", pooled, 1)},
      {"entropy", entropy},
      {"expected_entropy", expected_entropy},
      {"mutual_information", maximum(entropy - expected_entropy, 0)},
      {"aleatoric", sum(mean(each * (1 - each), 0), 1)},
      {"epistemic", sum(mean(square(each - pooled), 0), 1)}};
  for (Index k = 0; k < count; ++k) columns.push_back({"p_" + classes[k], entry(pooled, k, 1)});
  columns.push_back({"probabilities", pooled, {count}});
  if (!posterior.calibration) return columns;

  const Calibration& calibration = *posterior.calibration;
  const Wire scores = -normalised(drawn.log_pooled * calibration.factors.front());
  const Wire is_top =
      equal(with_axis(top, 1), sum_before(writer.integers(std::vector<Index>(count, 1)), 0));
  const Wire is_within = scores <= writer.numbers(greatest_scores(calibration, count, level));
  const Wire set = cast(is_top | is_within, Scalar::int64);
  columns.insert(columns.end(), {{"set", set, {count}}, {"set_size", sum(set, 1)}});
  return columns;
}

}  // namespace dubito::exported
