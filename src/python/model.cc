// Models, and the layers and guides that go with them.

#include "dubito/model.h"

#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>

#include "core/shape.h"
#include "distributions/family.h"
#include "dubito/guide.h"
#include "dubito/nn.h"
#include "dubito/onnx.h"
#include "graph/node.h"
#include "nn/heads.h"
#include "python/bindings.h"
#include "python/dimensions.h"

namespace dubito::python {
namespace {

std::string describe_model(const Model& model) {
  const auto type = [](const Value& value) {
    return to_string(value.shape()) + (value.per_row() ? " per row" : "");
  };
  std::string text = "dubito.Model";
  for (const Value& input : model.inputs()) {
    text += fmt::format("\n  {}: input {}", Node::of(input).attributes.label, type(input));
  }
  for (const Site& site : model.sites()) {
    text += fmt::format("\n  {}: {} {}", site.name, Family::of(site.distribution).name,
                        type(site.value));
  }
  for (const auto& [name, value] : model.factors())
    text += fmt::format("\n  {}: factor {}", name, type(value));
  for (const auto& [name, value] : model.deterministics())
    text += fmt::format("\n  {}: deterministic {}", name, type(value));
  return text;
}

Value declare_site(Model& model, const std::string& name, const Distribution& distribution,
                   const ShapeLike& shape, const std::optional<Start>& start,
                   const std::optional<DimsLike>& dims) {
  const Shape own = shape_given(model, shape, dims);
  return with_dims(model, name, dims, [&](Model& to) {
    return start ? to.random(name, distribution, own, *start) : to.random(name, distribution, own);
  });
}

void bind_recurrent(nb::module_& layers, const char* name, decltype(&nn::lstm) layer,
                    const char* help) {
  constexpr nn::Recurrent usual;
  layers.def(
      name,
      [layer](Model& model, const std::string& prefix, const Value& x, Index units,
              const std::optional<Value>& length, double prior_scale, double start_scale,
              double state_prior_scale, double state_start_scale) {
        return layer(model, prefix, x,
                     {units, prior_scale, start_scale, state_prior_scale, state_start_scale},
                     length);
      },
      "model"_a, "name"_a, "x"_a, "units"_a, nb::kw_only(), "length"_a = nb::none(),
      "prior_scale"_a = usual.prior_scale, "start_scale"_a = usual.start_scale,
      "state_prior_scale"_a = usual.state_prior_scale,
      "state_start_scale"_a = usual.state_start_scale, help);
}

void bind_token_layers(nb::module_& layers) {
  layers.def(
      "embedding",
      [](Model& model, const std::string& name, const Value& ids, Index entries, Index width,
         double prior_scale, double start_scale) {
        return nn::embedding(model, name, ids, {entries, width, prior_scale, start_scale});
      },
      "model"_a, "name"_a, "ids"_a, "entries"_a, "width"_a, nb::kw_only(),
      "prior_scale"_a = nn::Embedding{}.prior_scale, "start_scale"_a = nn::Embedding{}.start_scale,
      "Declare the table name.weight, and give the vector of each id along one more axis.");
  constexpr nn::Transformer usual;
  layers.def(
      "transformer",
      [](Model& model, const std::string& name, const Value& x, Index heads, Index expansion,
         bool adds_positions, const std::optional<Value>& length) {
        return nn::transformer(model, name, x, {heads, expansion, adds_positions}, length);
      },
      "model"_a, "name"_a, "x"_a, nb::kw_only(), "heads"_a = usual.heads,
      "expansion"_a = usual.expansion, "adds_positions"_a = usual.adds_positions,
      "length"_a = nb::none(),
      "A block of self-attention and an MLP on x [tokens, width], which keeps its shape.\n\n"
      "Nothing attends to the tokens after the first length. Only the first of several blocks\n"
      "needs to add positions.");
}

void bind_from_onnx(nb::module_& layers) {
  using Inputs = std::variant<Value, std::map<std::string, Value>>;
  layers.def(
      "from_onnx",
      [](Model& model, const std::filesystem::path& path, const Inputs& x, bool last_layer_only,
         double prior_width, Index last_layers, Index adapter_rank, const std::string& output) {
        const nn::Import options{last_layer_only, prior_width, last_layers, adapter_rank, output};
        return std::visit([&](const auto& fed) { return nn::from_onnx(model, path, fed, options); },
                          x);
      },
      "model"_a, "path"_a, "x"_a, nb::kw_only(), "last_layer_only"_a = false,
      "prior_width"_a = nn::Import{}.prior_width, "last_layers"_a = 0, "adapter_rank"_a = 0,
      "output"_a = "",
      "The output of an ONNX network, before any final softmax or sigmoid.\n\n"
      "Its weights become sites that start at their trained values. x must be scaled as in\n"
      "training, and an image has its channels last. A dict gives several inputs by name, each in\n"
      "the shape that the file gives a row.\n\n"
      "With last_layers only so many are random, and with adapter_rank each of the others gains\n"
      "a random change of that rank. output is by default \"logits\", or else the first.");
}

}  // namespace

void bind_model(const nb::module_& model) {
  nb::class_<Start>(
      model, "Start",
      "Where inference starts a latent site: Normal(mean, spread) on the unconstrained\n"
      "scale, which is the logarithm for a positive site.")
      .def(nb::init<double, double, bool>(), "mean"_a = Start{}.mean, "spread"_a = Start{}.spread,
           nb::kw_only(), "held_in_warmup"_a = false);

  nb::class_<Model>(
      model, "Model",
      "Inputs and random sites. A site is observed if the data names it, and latent otherwise.")
      .def(nb::init<>())
      .def("__copy__", [](const Model& self) { return self; })
      .def(
          "input",
          [](Model& self, const std::string& name, const ShapeLike& shape) {
            return self.input(name, shape_of(shape));
          },
          "name"_a, "shape"_a = nb::tuple(),
          "Declare an input that the data gives for each row. The shape is that of one row.")
      .def("random", declare_site, "name"_a, "distribution"_a, "shape"_a = nb::tuple(),
           nb::kw_only(), "start"_a = nb::none(), "dims"_a = nb::none(),
           "Declare a site, and return the value that stands for its draw.\n\n"
           "With no shape it takes that of its distribution's parameters, or of the labels in "
           "dims.\n"
           "dims names each axis: \"school\", (\"school\", \"year\"), or {\"school\": labels}.")
      .def(
          "random_per_row",
          [](Model& self, const std::string& name, const Distribution& distribution,
             const ShapeLike& shape, const std::optional<DimsLike>& dims) {
            return with_dims(self, name, dims, [&](Model& to) {
              return to.random_per_row(name, distribution, shape_given(to, shape, dims));
            });
          },
          "name"_a, "distribution"_a, "shape"_a = nb::tuple(), nb::kw_only(), "dims"_a = nb::none(),
          "Declare a site with a value for each row, though its parameters are global.")
      .def(
          "name_dimensions",
          [](Model& self, const std::string& name, const DimsLike& dims) {
            self.name_dimensions(name, dimensions_of(dims));
          },
          "name"_a, "dims"_a,
          "Give dims, as random takes them, to a site that is declared already, as by a layer.")
      .def(
          "factor",
          [](Model& self, const std::string& name, const Operand& log_density) {
            self.factor(name, log_density);
          },
          "name"_a, "log_density"_a,
          "Add the sum of these elements to the log joint density.\n\n"
          "One that is per row counts as that row's likelihood does.")
      .def(
          "deterministic",
          [](Model& self, const std::string& name, const Operand& value,
             const std::optional<DimsLike>& dims) {
            return with_dims(self, name, dims,
                             [&](Model& to) { return to.deterministic(name, value); });
          },
          "name"_a, "value"_a, nb::kw_only(), "dims"_a = nb::none(),
          "Name a value, which posteriors and simulations then give as they do a site.")
      .def("__repr__", describe_model);
}

void bind_layers(nb::module_ layers) {
  layers.def(
      "dense",
      [](Model& model, const std::string& name, const Value& x, Index units, double prior_scale,
         double start_scale) {
        return nn::dense(model, name, x, {units, prior_scale, start_scale});
      },
      "model"_a, "name"_a, "x"_a, "units"_a, nb::kw_only(),
      "prior_scale"_a = nn::Dense{}.prior_scale, "start_scale"_a = nn::Dense{}.start_scale,
      "Declare the sites name.weight and name.bias, and act on the last axis of x.\n\n"
      "The weights have the prior Normal(0, prior_scale / sqrt(fan-in)).");
  layers.def(
      "conv",
      [](Model& model, const std::string& name, const Value& image, Index filters,
         const Pair& kernel, const Pair& stride, const Pair& padding, double prior_scale,
         double start_scale) {
        return nn::conv(model, name, image,
                        {filters, both(kernel)[0], both(stride)[0], both(padding)[0], prior_scale,
                         start_scale, both(kernel)[1], both(stride)[1], both(padding)[1]});
      },
      "model"_a, "name"_a, "image"_a, "filters"_a, nb::kw_only(), "kernel"_a = nn::Conv{}.kernel,
      "stride"_a = 1, "padding"_a = 0, "prior_scale"_a = nn::Conv{}.prior_scale,
      "start_scale"_a = nn::Conv{}.start_scale,
      "Convolve an image [height, width, channels], with sites and priors as in dense.");
  bind_recurrent(
      layers, "lstm", nn::lstm,
      "The state of an LSTM that has read x [time, features], or its first length steps.");
  bind_recurrent(layers, "gru", nn::gru,
                 "The state of a GRU that has read x [time, features], or its first length steps.");
  layers.def("mlp", nn::mlp, "model"_a, "x"_a, "widths"_a, "name"_a = "hidden",
             "The last of some ReLU layers of these widths, on x flattened.");
  layers.def("gated", nn::gated, "model"_a, "x"_a, "widths"_a, "name"_a = "hidden",
             "An mlp with a half-Cauchy gate on each input, which switches useless inputs off.");
  layers.def("layer_norm", nn::layer_norm, "x"_a, "x with mean 0 and variance 1 within each row.");
  layers.def("residual", nn::residual, "model"_a, "name"_a, "image"_a, "kernel"_a = 3,
             "The image plus two ReLU convolutions of it, which keep its shape.");
  layers.def("resnet", nn::resnet, "model"_a, "image"_a,
             "The features of a small residual network, for images of any size.");
  layers.def("lenet5", nn::lenet5, "model"_a, "image"_a,
             "The last hidden layer of LeNet-5, for images of at least 12 x 12.");
  bind_token_layers(layers);
  bind_from_onnx(layers);
  layers.def("classification_head", nn::classification_head, "model"_a, "name"_a, "features"_a,
             "classes"_a, "Declare a site that is categorical over so many classes.");
  layers.def(
      "regression_head",
      [](Model& model, const std::string& name, const Value& features,
         const std::string& likelihood, Index targets) {
        return nn::regression_head(model, name, features,
                                   value_named<nn::Likelihood>("likelihood", likelihood), targets);
      },
      "model"_a, "name"_a, "features"_a, nb::kw_only(), "likelihood"_a = "student-t",
      "targets"_a = 1,
      "Declare a real site: 'student-t', 'normal-varying' or 'normal'.\n\n"
      "The priors suit a target with mean 0 and standard deviation 1.");
}

void bind_guides(nb::module_ guides) {
  nb::class_<Guide>(
      guides, "Guide",
      "Binds latent sites to approximations. In a + b, a site takes the first that suits it.")
      .def(
          "__add__",
          [](const Guide& first, const Guide& second) {
            return Guide{first, second};
          },
          nb::is_operator());
  guides.def("point", point, "sites"_a = "*",
             "One value, with no uncertainty, for each continuous site.");
  guides.def("mean_field", mean_field, "sites"_a = "*",
             "Independent elements: Gaussian, or categorical for a discrete site.");
  guides.def("low_rank", low_rank, "sites"_a = "*", nb::kw_only(), "rank"_a = 8,
             "A Gaussian whose covariance is a diagonal matrix plus one of this rank.");
  guides.def("full_rank", full_rank, "sites"_a = "*", "A Gaussian with every correlation.");
  guides.def(
      "flow",
      [](const std::string& sites, Index couplings, Index units) {
        return flow(sites, {couplings, units});
      },
      "sites"_a = "*", nb::kw_only(), "couplings"_a = FlowSize{}.couplings,
      "units"_a = FlowSize{}.units, "A normalising flow, which can bend and skew.");
  guides.def("hierarchical", hierarchical, "sites"_a = "*", nb::kw_only(), "components"_a = 8,
             "A mean field whose means are drawn from a mixture, which can hold several modes.");
  guides.def("matrix_normal", matrix_normal, "sites"_a = "*",
             "For each matrix, a covariance among its rows and one among its columns.");
  guides.def("custom", custom, "sites"_a, "approximation"_a,
             "Draw each site as its namesake in the approximation, whose other sites are learnt.");
  guides.def(
      "learnt",
      [](Model& approximation, const std::string& name, const ShapeLike& shape, double start) {
        return learnt(approximation, name, shape_of(shape), start);
      },
      "approximation"_a, "name"_a, "shape"_a = nb::tuple(), nb::kw_only(), "start"_a = 0.0,
      "Declare a real value for a custom guide to learn.");
}

}  // namespace dubito::python
