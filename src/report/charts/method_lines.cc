#include "report/charts/method_lines.h"

#include <algorithm>

namespace dubito {
namespace {

/// Straight between points, and level beyond them: splits of unequal size may differ in their x.
double height_at(const Curve& curve, double x) {
  const auto right = std::ranges::lower_bound(curve, x, {}, &CurvePoint::x);
  if (right == curve.end()) return curve.back().y;
  if (right == curve.begin() || right->x == x) return right->y;
  const auto left = right - 1;
  return std::lerp(left->y, right->y, (x - left->x) / (right->x - left->x));
}

}  // namespace

Datum datum_at(double x, const Spread& y) {
  return {x, y.mean, y.mean - y.error, y.mean + y.error};
}

std::vector<Series> mean_curves(std::span<const MethodSummary> summaries,
                                const std::function<Curve(const Trial&)>& curve_of) {
  std::vector<Series> lines;
  for (const MethodSummary& summary : summaries) {
    std::vector<Curve> curves;
    for (const Trial* trial : summary.trials) {
      if (Curve curve = curve_of(*trial); !curve.empty()) curves.push_back(std::move(curve));
    }
    if (curves.empty()) continue;

    Series& line = lines.emplace_back(Series{.pen = summary.pen});
    std::vector<double> heights(curves.size());
    for (const CurvePoint& point : curves.front()) {
      std::ranges::transform(curves, heights.begin(),
                             [&](const Curve& curve) { return height_at(curve, point.x); });
      line.data.push_back(datum_at(point.x, spread_of(heights)));
    }
  }
  return lines;
}

std::vector<LegendEntry> method_legend(const Report& report,
                                       std::span<const MethodSummary> summaries) {
  std::vector<LegendEntry> legend;
  if (!is_comparison(report)) return legend;
  for (const MethodSummary& summary : summaries)
    legend.push_back({summary.name, Mark::line, summary.pen});
  return legend;
}

Pen sample_pen(std::span<const MethodSummary> summaries) {
  return summaries.size() == 1 ? summaries.front().pen : Pen{.colour = "#666"};
}

}  // namespace dubito
