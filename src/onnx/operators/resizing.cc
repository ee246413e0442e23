// Resize, and sampling an image at computed places.

#include <algorithm>
#include <cmath>
#include <set>

#include "core/fail.h"
#include "core/shape.h"
#include "onnx/operators/broadcasting.h"
#include "ops/internal.h"
#include "ops/resample.h"

namespace dubito::onnx {
namespace {

/// In the order of the words that name them.
enum class Places { half_pixel, symmetric, pytorch, corners, asymmetric, crop };

struct Stretching {
  Index from = 1;
  Index to = 1;
  double scale = 1;
  double start = 0;  ///< Of a crop, as shares of the axis.
  double end = 1;

  /// Where new entry i lies among the old.
  [[nodiscard]] double place_of(double i, Places places) const {
    const auto last = static_cast<double>(from - 1);
    const double exact = scale * static_cast<double>(from);
    const double centred = (i + 0.5) / scale - 0.5;
    const double share = to > 1 ? i / static_cast<double>(to - 1) : 0;
    switch (places) {
      case Places::half_pixel:
        return centred;
      case Places::symmetric:
        return centred + static_cast<double>(from) / 2 * (1 - static_cast<double>(to) / exact);
      case Places::pytorch:
        return to > 1 ? centred : 0;
      case Places::corners:
        return share * last;
      case Places::asymmetric:
        return i / scale;
      case Places::crop:
        return (start + (to > 1 ? share : 0.5) * (end - start)) * last;
    }
    return 0;
  }
};

/// Upsample, and Resize in opset 10, have only their scales.
bool is_old(const Call& call) { return call.node.op == "Upsample" || call.context.opset < 11; }

std::map<Index, Stretching> stretchings_of(const Call& call, const Shape& shape) {
  const std::vector<double> scales = call.numbers_in(is_old(call) ? 1 : 2, "scales");
  const std::vector<Index> sizes = call.integers_in(3, "");
  const std::vector<double> crop = is_old(call) ? std::vector<double>() : call.numbers_in(1, "");
  const std::vector<Index> axes = call.integers("axes", plain_order(shape.size()));
  if (std::max(scales.size(), sizes.size()) != axes.size())
    fail("it needs a scale or a size for each of {} axes.", axes.size());

  std::map<Index, Stretching> all;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index axis = axis_among(std::ssize(shape), axes[i]);
    const auto from = static_cast<double>(shape[axis]);
    Stretching& own = all[axis] = {.from = shape[axis]};
    if (crop.size() == 2 * axes.size())
      std::tie(own.start, own.end) = std::pair(crop[i], crop[i + axes.size()]);
    const bool has_size = sizes.size() == axes.size();
    own.scale = has_size ? static_cast<double>(sizes[i]) / from : scales[i];
    // In float32, as the scale is: 0.6 times 5 must be 3.
    own.to = has_size ? sizes[i] : whole_number(std::floor(static_cast<float>(own.scale * from)));
  }
  const std::size_t policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == 0 || sizes.empty()) return all;
  std::set<double> asked;
  for (const auto& [axis, own] : all) asked.insert(own.scale);
  for (auto& [axis, own] : all) {
    own.scale = policy == 1 ? *asked.begin() : *asked.rbegin();
    own.to = whole_number(std::round(own.scale * static_cast<double>(own.from)));
  }
  return all;
}

Index nearest_entry(const Call& call, double place, Index length) {
  const std::array rounded{std::ceil(place - 0.5), std::floor(place + 0.5), std::floor(place),
                           std::ceil(place)};
  const std::size_t how =
      is_old(call) ? 2
                   : call.choice("nearest_mode",
                                 {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  return static_cast<Index>(std::clamp(rounded.at(how), 0.0, static_cast<double>(length - 1)));
}

Value resized_along(const Call& call, const Value& x, Index axis, const Stretching& own,
                    Places places) {
  const std::size_t mode = call.choice("mode", {"nearest", "linear", "cubic"});
  if (own.to < 1 || !(std::abs(own.start) + std::abs(own.end) < 1e3))
    fail("it leaves an axis empty.");
  if (places == Places::corners &&
      std::abs(own.scale * static_cast<double>(own.from) - static_cast<double>(own.to)) > 1e-3) {
    fail(
        "it aligns corners at a scale that gives no whole size, on which ONNX's own tests and ONNX "
        "Runtime disagree. Give it sizes.");
  }
  const Interpolation filter{
      .is_cubic = mode == 2,
      .sharpness = call.number("cubic_coeff_a", -0.75),
      .widening = call.integer("antialias", 0) != 0 ? std::max(1 / own.scale, 1.0) : 1,
      .repeats_edges = call.integer("exclude_outside", 0) == 0};
  call.context.budget.spend(64 * (own.to + own.from));
  std::vector<Taps> taps(own.to);
  std::vector<double> fills(own.to);
  for (Index i = 0; i < own.to; ++i) {
    const double place = own.place_of(static_cast<double>(i), places);
    if (places == Places::crop && (place < 0 || place > static_cast<double>(own.from - 1))) {
      fills[i] = call.number("extrapolation_value", 0);
    } else {
      taps[i] =
          mode == 0 ? Taps{{nearest_entry(call, place, own.from), 1}} : filter.at(place, own.from);
    }
  }
  Value result = resampled(x, axis, taps);
  if (std::ranges::count(fills, 0.0) == own.to) return result;
  return result + Value(along(fills, axis, std::ssize(x.shape())).numbers);
}

Operand resize(Call& call) {
  Activation x = call.tensor(0).settled();
  const auto places = is_old(call)
                          ? Places::asymmetric
                          : static_cast<Places>(call.choice(
                                "coordinate_transformation_mode",
                                {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                 "align_corners", "asymmetric", "tf_crop_and_resize"}));
  for (const auto& [axis, own] : stretchings_of(call, x.whole_shape())) {
    const bool crops = places == Places::crop && (own.start != 0 || own.end != 1);
    if (own.to == own.from && own.scale == 1 && !crops) continue;
    x = x.resized(resized_along(call, x.stored(), x.stored_axis(x.row_axis(axis)), own, places));
  }
  return x;
}

/// Folds places back into [low, high], as mirrors at both ends would.
Value reflected(const Value& place, double low, double high) {
  if (high <= low) return 0 * place + low;
  const Value turns = (place - low) / (2 * (high - low));
  return high - 2 * (high - low) * abs(turns - floor(turns) - 0.5);
}

/// The entries around each place of one axis, and their weights.
std::vector<std::pair<Value, Value>> grid_taps(const Call& call, const Value& grid, Index entries) {
  const auto length = static_cast<double>(entries);
  const bool corners = call.integer("align_corners", 0) != 0;
  const std::size_t mode =
      call.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const std::size_t padding = call.choice("padding_mode", {"zeros", "border", "reflection"});
  const auto within = [&](const Value& at) { return minimum(maximum(at, 0), length - 1); };
  const auto padded = [&](const Value& at) {
    const double edge = corners ? 0 : 0.5;
    return padding == 0 ? at : within(padding == 2 ? reflected(at, -edge, length - 1 + edge) : at);
  };
  Value place = corners ? (grid + 1) * ((length - 1) / 2) : ((grid + 1) * length - 1) / 2;
  if (mode < 3) place = padded(place);
  const Value below = floor(place);
  const Value rest = place - below;
  std::vector<std::pair<Value, Value>> taps;
  const auto add = [&](const Value& step, const Value& weight) {
    const Value entry = floor(padded(below + step) + 0.5);
    taps.emplace_back(within(entry), weight * equal(entry, within(entry)));
  };
  if (mode == 2) {
    add(greater(rest, 0.5) + equal(rest, 0.5) * (below - 2 * floor(below / 2)), 1);
    return taps;
  }
  constexpr double a = -0.75;
  for (const double step : mode < 2 ? std::vector{0.0, 1.0} : std::vector{-1.0, 0.0, 1.0, 2.0}) {
    const Value d = step > 0 ? step - rest : rest - step;
    const Value cubic = step == 0 || step == 1 ? ((a + 2) * d - (a + 3)) * d * d + 1
                                               : a * (((d - 5) * d + 8) * d - 4);
    add(step, mode < 2 ? 1 - d : cubic);
  }
  return taps;
}

Operand grid_sample(Call& call) {
  const std::vector<Activation> both =
      aligned({call.operand(0), call.operand(1)}, call.context.budget);
  const Shape& shape = both[0].shape();
  const Index axes = both[0].rank() - 2;
  if (axes < 1 || axes > 3 || shape[0] != 1 || both[1].shape()[0] != 1 ||
      both[1].shape().back() != axes || batch_among(both).value_or(Batch()).axis != 0)
    fail("it takes one image and one grid for each row.");
  Order order = plain_order(axes + 2);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  const Value pixels = viewed(both[0].in_order(order), {element_count(shape) / shape[1], shape[1]});
  const Value grid = both[1].plain();

  std::vector<std::pair<Value, Value>> corners{{0, 1}};
  for (Index axis = 0; axis < axes; ++axis) {
    const Index length = shape[axis + 2];
    const auto taps = grid_taps(call, slice(grid, axes - 1 - axis, 1), length);
    for (const auto& [position, share] : std::exchange(corners, {})) {
      for (const auto& [entry, weight] : taps)
        corners.emplace_back(position * static_cast<double>(length) + entry, share * weight);
    }
  }
  Value total = 0;
  for (const auto& [position, share] : corners)
    total = total + gather(pixels, sum(position, -1)) * share;
  return Activation(total, order, batch_among(both));
}

}  // namespace

std::vector<OpSpec> resizing_ops() {
  return {{"GridSample", "align_corners mode padding_mode", grid_sample},
          {"Resize",
           "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
           "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
           resize},
          {"Upsample", "mode scales", resize}};
}

}  // namespace dubito::onnx
