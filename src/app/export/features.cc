// encoding/features.cc and the column encoders, for all of a table's columns at once.

#include "encoding/features.h"

#include <numbers>
#include <numeric>

#include "app/export/inputs.h"
#include "encoding/columns/column_encoder.h"
#include "ops/internal.h"

namespace dubito::exported {
namespace {

class FeatureWriter {
 public:
  using Kind = ColumnEncoding::Kind;

  FeatureWriter(const Encoding& encoding, const Wire& values)
      : encoding_(encoding),
        writer_(*values.writer),
        count_(std::ssize(encoding.columns)),
        values_(values),
        is_missing_(is_nan(values)),
        is_new_(holds([](const auto& column) { return column.reads_categories(); }) & (values < 0)),
        filled_(
            where(is_missing_, each([](const auto& column) { return column.median; }), values)) {
    const Wire z = (filled_ - each([](const auto& column) { return column.scaling.centre; })) /
                   each([](const auto& column) { return column.scaling.scale; });
    standardised_ = where(abs(z) > 4, op("Sign", {z}) * (4 + log(abs(z) - 3)), z);
  }

  [[nodiscard]] Wire features(const KnownCells& known) const {
    Wires parts;
    if (encoding_.column_features() > 0) parts.push_back(of_columns());
    for (Index k = 0; k < count_; ++k) {
      const ColumnEncoding& column = encoding_.columns[k];
      if (column.kind != Kind::exposure) continue;
      parts.push_back(where(cells(k) > 0, log(cells(k) / column.median), no_number));
    }
    if (!encoding_.units.keys.empty()) parts.push_back(unit_numbers(known));
    return concatenate(parts, 1);
  }

  [[nodiscard]] Wire lies_outside() const {
    std::vector<double> lowest;
    std::vector<double> highest;
    for (Index k = 0; k < count_; ++k) {
      const ColumnEncoding& column = encoding_.columns[k];
      const double share = encoding_.is_expected_to_move(k) ? 0 : encoding_.limits.margin;
      const bool has_range = column.is_quantity() && column.kind != Kind::exposure;
      const double margin = has_range ? share * (column.highest - column.lowest) : HUGE_VAL;
      lowest.push_back(column.lowest - margin);
      highest.push_back(column.highest + margin);
    }
    const Wire is_strange =
        (values_ < writer_.numbers(lowest)) | (values_ > writer_.numbers(highest)) |
        (is_new_ & holds([](const auto& own) { return !own.is_optional && !own.expects_new; })) |
        (is_missing_ &
         holds([](const auto& own) { return !own.is_optional && !own.missing_indicator; }));
    const Wire by_cell = sum(cast(is_strange, Scalar::float32), 1) > 0;
    return encoding_.limits.columns.empty() ? by_cell : by_cell | is_strange_together();
  }

 private:
  using OfColumn = std::function<double(const ColumnEncoding&)>;

  [[nodiscard]] Wire each(const OfColumn& of, Scalar type = Scalar::float64) const {
    std::vector<double> numbers(count_);
    std::ranges::transform(encoding_.columns, numbers.begin(), of);
    return writer_.numbers(std::move(numbers), type);
  }
  [[nodiscard]] Wire holds(const OfColumn& test) const { return each(test, Scalar::truth); }
  [[nodiscard]] Wire cells(Index column) const { return slice(values_, column, 1, 1); }

  /// Each column's number and its indicator of a gap lie in two blocks, and whatever else it gives
  /// in one of its own. One Gather puts them in order, so that wide tables take few nodes.
  [[nodiscard]] Wire of_columns() const {
    const Wire is_raw = holds([](const auto& column) { return column.kind == Kind::raw; });
    Wires blocks{where(is_raw, filled_, standardised_), cast(is_missing_, Scalar::float64)};
    std::vector<Index> sources;
    std::vector<Index> owners;
    for (Index k = 0, next = 2 * count_; k < count_; ++k) {
      const ColumnEncoding& column = encoding_.columns[k];
      const std::size_t end = sources.size() + column.feature_count();
      owners.resize(end, k);
      if (is_one_number(column) || column.kind == Kind::calendar) sources.push_back(k);
      if (column.kind == Kind::calendar) add_cycles(k, blocks);
      if (column.reads_categories()) add_levels(k, blocks);
      while (sources.size() + (column.missing_indicator ? 1 : 0) < end) sources.push_back(next++);
      if (sources.size() < end) sources.push_back(count_ + k);
    }
    Wire features = gather(concatenate(blocks, 1), writer_.integers(sources), 1);
    if (!encoding_.imputes) return features;
    const Wire is_unknown = is_missing_ & holds([](const auto& column) {
                              return !column.missing_indicator || column.has_few_gaps;
                            });
    const Wire marks = gather(where(is_new_, new_feature, where(is_unknown, unknown_feature, 0)),
                              writer_.integers(owners), 1);
    return where(marks < 0, marks, features);
  }

  void add_cycles(Index k, Wires& blocks) const {
    const ColumnEncoding& column = encoding_.columns[k];
    const Wire value = slice(filled_, k, 1, 1);
    for (std::size_t i = 0; const double period : column.array("periods")) {
      const Wire turns = (period == days_in_a_week ? floor(value) : value) / period;
      const Wire angle = 2 * std::numbers::pi * (turns - floor(turns));
      for (Index j = 1; j <= static_cast<Index>(column.array("harmonics")[i]); ++j) {
        const Wire phase = static_cast<double>(j) * angle;
        for (const Wire& wave : {sin(phase), cos(phase)})
          blocks.push_back(floor(wave * 0x1p20 + 0.5) * 0x1p-20);
      }
      ++i;
    }
  }

  void add_levels(Index k, Wires& blocks) const {
    const ColumnEncoding& column = encoding_.columns[k];
    const Index levels = std::ssize(column.categories);
    if (column.kind == Kind::effects) {
      std::vector<double> lines = column.array("effects");
      const Index width = std::ssize(lines) / levels;
      lines.resize(lines.size() + width);  // Zeros, for no level.
      const Wire level = entry(values_, k, 1);
      blocks.push_back(
          gather(writer_.constant(Tensor({levels + 1, width}, std::move(lines)), Scalar::float64),
                 where(level >= 0, level, static_cast<double>(levels))));
    }
    std::vector<double> shown = column.array("common");
    if (column.kind == Kind::category) {
      shown.resize(levels);
      std::iota(shown.begin(), shown.end(), 0.0);
    }
    if (!shown.empty())
      blocks.push_back(cast(equal(cells(k), writer_.numbers(shown)), Scalar::float64));
  }

  /// ONNX has no hash, so a row is compared with the values of each unit.
  [[nodiscard]] Wire unit_numbers(const KnownCells& known) const {
    if (known.units.empty()) return where(slice(is_missing_, 0, 1, 1), new_feature, new_feature);
    std::optional<Wire> matches;
    for (std::size_t i = 0; i < encoding_.units.columns.size(); ++i) {
      std::vector<double> wanted;
      wanted.reserve(known.units.size());
      for (const auto& [number, values] : known.units) wanted.push_back(values[i]);
      const auto rounded = [](const Wire& x) {  // As unit_key has it.
        const Wire short_form = cast(cast(x, Scalar::float32), Scalar::float64);
        return where(is_nan(x), HUGE_VAL, where(equal(x, floor(x)), x, short_form));
      };
      const Wire same = equal(rounded(cells(encoding_.units.columns[i])),
                              rounded(writer_.numbers(std::move(wanted))));
      matches = matches ? *matches & same : same;
    }
    std::vector<double> numbers;
    numbers.reserve(known.units.size());
    for (const auto& [number, values] : known.units) numbers.push_back(static_cast<double>(number));
    const Wire found = where(*matches, writer_.numbers(numbers, Scalar::float32), new_feature);
    return cast(with_axis(reduce("ReduceMax", found, 1), 1), Scalar::float64);
  }

  [[nodiscard]] Wire is_strange_together() const {
    const OutsideLimits& limits = encoding_.limits;
    const Index size = std::ssize(limits.columns);
    const Wire z =
        gather(where(is_missing_, no_number, standardised_), writer_.integers(limits.columns), 1);
    std::vector<double> lower(size * size);
    for (Index i = 0; i < size; ++i)
      std::copy_n(&limits.cholesky[i * (i + 1) / 2], i + 1, &lower[i * size]);
    const Tensor inverse =
        compute(solve_lower(Value(Tensor({size, size}, std::move(lower))), identity_matrix(size)));
    const Wire whitened = op("MatMul", {z, writer_.constant(inverse, Scalar::float64)});
    Wire is_far = sum(square(whitened), 1) > limits.most_mahalanobis;
    if (limits.centres.empty()) return is_far;
    const Wire centres = reshape(writer_.numbers(limits.centres), {-1, size});
    const Wire is_near = sum(square(with_axis(z, 1) - centres), 2) <= limits.most_from_centre;
    return is_far | equal(sum(cast(is_near, Scalar::float32), 1), 0);
  }

  const Encoding& encoding_;
  Writer& writer_;
  Index count_;

  // Each is [rows, columns].
  Wire values_;
  Wire is_missing_;
  Wire is_new_;
  Wire filled_;
  Wire standardised_;
};

}  // namespace

WrittenFeatures write_features(const Encoding& encoding, const KnownCells& known,
                               const Wire& values) {
  const FeatureWriter writer(encoding, values);
  return {writer.features(known), writer.lies_outside()};
}

}  // namespace dubito::exported
