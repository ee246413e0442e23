#include "app/network.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"
#include "dubito/ops.h"

namespace dubito {
namespace {

/// In the order of Network::Kind.
std::vector<std::string> kind_names() { return {"gated", "mlp", "lenet5"}; }

std::vector<Index> parse_widths(std::string_view list, const std::string& text) {
  constexpr Index widest = 100'000;
  constexpr std::size_t deepest = 100;
  std::vector<Index> widths;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t comma = std::min(list.find(',', start), list.size());
    const std::string_view digits = trimmed(list.substr(start, comma - start));
    const char* const end = digits.data() + digits.size();
    Index width = 0;
    if (std::from_chars(digits.data(), end, width).ptr != end || width < 1 || width > widest ||
        widths.size() == deepest) {
      fail("--net is {}, but needs up to {} layer widths from 1 to {}, as in {}:50,50.",
           in_quotes(text), deepest, widest, text.substr(0, text.find(':')));
    }
    widths.push_back(width);
    start = comma + 1;
  }
  return widths;
}

Value hidden_layers(Model& model, const Value& input, const Network& network) {
  if (network.kind == Network::Kind::gated) return nn::gated(model, input, network.widths);
  if (network.kind == Network::Kind::mlp) return nn::mlp(model, input, network.widths);
  const Shape& shape = input.shape();
  if (shape.size() != 3 || std::min(shape[0], shape[1]) < 12) {
    fail("lenet5 needs images of at least 12 x 12 pixels. Pass --net gated:50,50 or mlp:50,50.");
  }
  return nn::lenet5(model, input);
}

}  // namespace

Network Network::parse(const std::string& text) {
  const std::vector<std::string> names = kind_names();
  const std::size_t colon = std::min(text.find(':'), text.size());
  const std::string name = text.substr(0, colon);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    fail("--net is {}, but must be gated:W,..., mlp:W,... or lenet5.{}", in_quotes(text),
         suggestion(name, names));
  }
  const auto kind = static_cast<Kind>(found - names.begin());
  if (kind != Kind::lenet5) {
    return {kind, parse_widths(text.substr(std::min(colon + 1, text.size())), text)};
  }
  if (name != text) fail("--net is {}, but lenet5 takes no layer widths.", in_quotes(text));
  return {kind};
}

Network Network::default_for(Encoding::Kind data) {
  return data == Encoding::Kind::images ? Network{Kind::lenet5} : Network{Kind::gated, {50, 50}};
}

std::string Network::name() const {
  return fmt::format("{}{}{}", kind_names()[static_cast<std::size_t>(kind)],
                     widths.empty() ? "" : ":", fmt::join(widths, ","));
}

Model build_model(const Encoding& encoding, const ModelChoices& choices) {
  Model model;
  Value input = model.input(encoding.input_name(), encoding.input_shape());
  if (encoding.kind == Encoding::Kind::images) {
    input = (input - choices.pixel_scaling.centre) * (1 / choices.pixel_scaling.scale);
  }
  const Value features = hidden_layers(model, input, choices.network);
  if (encoding.classifies()) {
    nn::classification_head(model, Encoding::target_site, features, std::ssize(encoding.classes));
  } else {
    nn::regression_head(model, Encoding::target_site, features, choices.likelihood);
  }
  return model;
}

}  // namespace dubito
