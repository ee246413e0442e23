#include "app/networks/layer_list.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"

namespace dubito {
namespace {

using Pair = std::array<Index, 2>;

struct Form {
  std::string name;
  std::size_t sizes;
  std::vector<std::string> options;
  std::string example;
};

/// In the order of Layer::Kind.
std::vector<Form> forms() {
  return {{"conv", 2, {"stride", "pad", "act"}, "conv:32:3, for 32 filters of 3 x 3"},
          {"pool", 1, {"stride", "pad"}, "pool:2 or pool:all"},
          {"avgpool", 1, {"stride", "pad"}, "avgpool:2 or avgpool:all"},
          {"dense", 1, {"act"}, "dense:128"},
          {"lstm", 1, {}, "lstm:64"},
          {"gru", 1, {}, "gru:64"},
          {"norm", 0, {}, "norm"},
          {"res", 1, {}, "res:3, for windows of 3 x 3"},
          {"embed", 2, {}, "embed:1000:32, for 1000 ids of width 32"},
          {"transformer", 2, {}, "transformer:32:4, for a width of 32 and 4 heads"}};
}

std::map<std::string, Layer::Activation> activations() {
  return {{"relu", relu},       {"leaky-relu", [](const Value& x) { return leaky_relu(x); }},
          {"elu", elu},         {"gelu", gelu},
          {"silu", silu},       {"tanh", tanh},
          {"sigmoid", sigmoid}, {"softplus", softplus},
          {"none", nullptr}};
}

class LayerParser {
 public:
  LayerParser(std::string text, std::size_t position) : position_(position) {
    layer_.text = std::move(text);
  }

  Layer run() && {
    const std::vector<std::string> fields = split(layer_.text, ':');
    const Form form = read_kind(fields.front());
    const auto is_option = [](const std::string& f) { return f.find('=') != std::string::npos; };
    const auto first_option = std::ranges::find_if(fields, is_option);
    if (first_option - fields.begin() != static_cast<Index>(1 + form.sizes) ||
        !std::all_of(first_option, fields.end(), is_option)) {
      refuse(fmt::format("it takes {}, as in {}, and then only options such as name=value.",
                         counted(static_cast<Index>(form.sizes), "size"), form.example));
    }
    read_sizes(fields);
    std::vector<std::string> seen;
    for (auto option = first_option; option != fields.end(); ++option) {
      const std::string name = option->substr(0, option->find('='));
      if (std::ranges::find(form.options, name) == form.options.end()) refuse_option(name, form);
      if (std::ranges::find(seen, name) != seen.end()) refuse(name + " is given twice.");
      if (name != "act" && !layer_.window) refuse("a pool over all takes no options.");
      seen.push_back(name);
      read_option(name, option->substr(name.size() + 1));
    }
    return std::move(layer_);
  }

 private:
  Form read_kind(const std::string& name) {
    const std::vector<std::string> names = layer_kind_names();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      refuse(activations().contains(name)
                 ? fmt::format("an activation belongs to its layer, as in dense:64:act={}.", name)
                 : fmt::format("a layer is one of {}.{}", fmt::join(names, ", "),
                               suggestion(name, names)));
    }
    layer_.kind = static_cast<Layer::Kind>(found - names.begin());
    return forms()[found - names.begin()];
  }

  void read_sizes(const std::vector<std::string>& fields) {
    if (layer_.kind == Layer::Kind::norm) return;
    if (layer_.kind >= Layer::Kind::embed) {
      const bool embeds = layer_.kind == Layer::Kind::embed;
      layer_.width = number(fields[embeds ? 2 : 1], 1);
      layer_.count = number(fields[embeds ? 1 : 2], 1);
      if (embeds && position_ > 1) refuse("an embedding must be the first layer.");
      if (!embeds && layer_.width % layer_.count != 0)
        refuse("its heads must share its width evenly.");
      return;
    }
    if (layer_.kind == Layer::Kind::res) {
      layer_.width = number(fields[1], 1);
      if (layer_.width % 2 == 0) refuse("its window must be of odd size, as in res:3.");
      return;
    }
    if (layer_.kind == Layer::Kind::pool || layer_.kind == Layer::Kind::avgpool) {
      if (fields[1] == "all") return;
      layer_.sliding.stride = layer_.window.emplace(pair(fields[1], 1));
      return;
    }
    layer_.width = number(fields[1], 1);
    if (layer_.kind == Layer::Kind::conv) layer_.window = pair(fields[2], 1);
    if (!layer_.is_recurrent()) layer_.activation = relu;
  }

  void read_option(const std::string& name, const std::string& value) {
    if (name == "stride") layer_.sliding.stride = pair(value, 1);
    if (name == "pad") layer_.sliding.padding = value == "same" ? half_window() : pair(value, 0);
    if (name == "act") layer_.activation = activation(value);
  }

  [[nodiscard]] Pair half_window() const {
    const auto [height, width] = layer_.window.value_or(Pair{});
    if (height % 2 == 0 || width % 2 == 0) refuse("pad=same needs a window of odd size.");
    return {height / 2, width / 2};
  }

  [[nodiscard]] Layer::Activation activation(const std::string& name) const {
    std::vector<std::string> names;
    for (const auto& [known, function] : activations()) {
      if (known == name) return function;
      names.push_back(known);
    }
    refuse(
        fmt::format("act must be one of {}.{}", fmt::join(names, ", "), suggestion(name, names)));
  }

  [[nodiscard]] Index number(const std::string& digits, Index least) const {
    constexpr Index most = 100'000;
    Index value = -1;
    const char* const end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, value).ptr != end || value < least || value > most) {
      refuse(
          fmt::format("{} is not a whole number from {} to {}.", in_quotes(digits), least, most));
    }
    return value;
  }

  /// "3" or "3x5".
  [[nodiscard]] Pair pair(const std::string& text, Index least) const {
    const std::size_t cross = text.find('x');
    const Index down = number(text.substr(0, cross), least);
    return {down, cross == std::string::npos ? down : number(text.substr(cross + 1), least)};
  }

  [[noreturn]] void refuse_option(const std::string& name, const Form& form) const {
    if (form.options.empty()) refuse(form.name + " takes no options.");
    refuse(fmt::format("{} takes {}, but not {}.{}", form.name, fmt::join(form.options, ", "),
                       in_quotes(name), suggestion(name, form.options)));
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    fail("--net, layer {}, {}: {}", position_, in_quotes(layer_.text), reason);
  }

  std::size_t position_;
  Layer layer_;
};

}  // namespace

std::vector<std::string> layer_kind_names() {
  std::vector<std::string> names;
  for (const Form& form : forms()) names.push_back(form.name);
  return names;
}

std::vector<Layer> parse_layers(const std::string& text) {
  constexpr std::size_t deepest = 100;
  std::vector<Layer> layers;
  for (std::string& layer : split(text, ',')) {
    if (layers.size() == deepest) fail("--net has over {} layers, which is the limit.", deepest);
    layers.push_back(LayerParser(std::move(layer), layers.size() + 1).run());
  }
  return layers;
}

}  // namespace dubito
