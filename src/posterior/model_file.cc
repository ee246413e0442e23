// The .dubito file, as docs/file-format.md specifies it.

#include <unordered_map>

#include "core/fail.h"
#include "core/shape.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "ops/loops/levels.h"
#include "ops/registry.h"
#include "posterior/calibration_file.h"
#include "posterior/contents.h"
#include "posterior/encoding_check.h"
#include "posterior/health_json.h"
#include "predictive/copula.h"
#include "storage/json.h"
#include "storage/safetensors.h"

namespace dubito {

// NOLINTNEXTLINE(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FitRecord, method, options, choices, steps, warmup,
                                                batch, chains, seed, rows, network, fingerprint)
// NOLINTNEXTLINE(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dimension, name, labels)

namespace {

using Json = nlohmann::json;
using NamedValues = std::map<std::string, Value>;

constexpr std::string_view draws_prefix = "draws/";
constexpr std::string_view stats_prefix = "sample_stats/";

constexpr std::size_t most_nodes = 1'000'000;

std::string constant_name(std::size_t node) { return fmt::format("constants/{}", node); }

/// Numbers the nodes, inputs first, and moves their constants into the file's tensors.
class GraphWriter {
 public:
  explicit GraphWriter(TensorFile& file) : file_(file) {}

  Json add(const NamedValues& values) {
    Json numbers = Json::object();
    for (const auto& [name, value] : values) {
      for (const Value& earlier : topological_order({&value, 1})) add_node(Node::of(earlier));
      numbers[name] = numbers_.at(&Node::of(value));
    }
    return numbers;
  }

  Json add(const Outcome& outcome) {
    return {{"site", outcome.site},
            {"family", outcome.family},
            {"parameters", add(outcome.parameters)}};
  }

  [[nodiscard]] const Json& nodes() const { return nodes_; }

 private:
  void add_node(const Node& node) {
    const std::size_t number = nodes_.size();
    if (!numbers_.emplace(&node, number).second) return;
    if (number == most_nodes) fail("the graph has over {} nodes, and cannot be saved.", most_nodes);
    if (find_op(node.op->name) == nullptr) fail("the op {} cannot be saved.", node.op->name);
    const auto& [integers, label, tensor, body] = node.attributes;
    Json entry{{"op", node.op->name}};
    for (const Value& input : node.inputs) entry["inputs"].push_back(numbers_.at(&Node::of(input)));
    if (!integers.empty()) entry["integers"] = integers;
    if (!label.empty()) entry["label"] = label;
    if (tensor) file_.tensors[constant_name(number)] = *tensor;
    nodes_.push_back(std::move(entry));
  }

  TensorFile& file_;
  Json nodes_ = Json::array();
  std::unordered_map<const Node*, std::size_t> numbers_;
};

TensorFile pack(const PosteriorContents& contents) {
  TensorFile file;
  for (const auto& [name, draws] : contents.table) {
    file.tensors[std::string(draws_prefix) + name] = draws;
  }
  for (const auto& [name, stats] : contents.sample_stats) {
    file.tensors[std::string(stats_prefix) + name] = stats;
  }
  GraphWriter writer(file);
  Json graph{{"latents", writer.add(contents.latents)}};
  if (contents.outcome) graph["outcome"] = writer.add(*contents.outcome);
  for (const Outcome& other : contents.other_outcomes)
    graph["other_outcomes"].push_back(writer.add(other));
  if (!contents.deterministics.empty()) graph["deterministics"] = contents.deterministics;
  if (!contents.fresh_draws.empty()) graph["fresh_draws"] = writer.add(contents.fresh_draws);
  if (const std::optional<Novelty>& novelty = contents.novelty) {
    graph["novelty"] = writer.add(
        NamedValues{{"share", novelty->share}, {"log_temperature", novelty->log_temperature}});
  }
  graph["nodes"] = writer.nodes();
  file.metadata = {{"format", "dubito"},
                   {"format_version", std::to_string(contents.format_version)},
                   {"graph", graph.dump()},
                   {"fit", Json(contents.record).dump()}};
  if (contents.encoding) file.metadata["encoding"] = encoding_to_json(*contents.encoding);
  if (contents.health) file.metadata["health"] = health_to_json<Json>(*contents.health).dump();
  if (contents.calibration) pack_calibration(*contents.calibration, file);
  if (contents.novelty) pack_novelty(*contents.novelty, file);
  if (contents.fitted_rows) pack_fitted_rows(*contents.fitted_rows, file);
  if (!contents.estimators.empty()) file.metadata["estimators"] = Json(contents.estimators).dump();
  if (!contents.correlation.empty())
    file.metadata["correlation"] = Json(contents.correlation).dump();
  if (!contents.dimensions.empty()) file.metadata["dimensions"] = Json(contents.dimensions).dump();
  if (contents.background) file.tensors["background"] = *contents.background;
  if (contents.elbo) file.metadata["elbo"] = Json(*contents.elbo).dump();
  if (const std::optional<DescriptionLength>& bits = contents.description_length) {
    file.metadata["description_length"] =
        Json{{"prior", bits->prior}, {"weights", bits->weights}, {"misfits", bits->misfits}}.dump();
  }
  if (!contents.hyperparameters.empty())
    file.metadata["hyperparameters"] = Json(contents.hyperparameters).dump();
  return file;
}

const Value& earlier_node(const std::vector<Value>& nodes, const Json& number) {
  if (!number.is_number_unsigned() || number.get<std::size_t>() >= nodes.size()) {
    fail("its graph refers to a node that does not come earlier.");
  }
  return nodes[number.get<std::size_t>()];
}

/// Rebuilds each node through its op's shape rule, so a kernel never meets a shape unchecked.
std::vector<Value> read_nodes(const Json& entries, const TensorFile& file) {
  if (entries.size() > most_nodes) {
    fail("its graph has {} nodes, but the limit is {}.", entries.size(), most_nodes);
  }
  std::vector<Value> nodes;
  for (const Json& entry : entries) {
    const auto name = entry.at("op").get<std::string>();
    const Op* op = find_op(name);
    if (op == nullptr) fail("it uses the op \"{}\", which needs a newer dubito.", name);
    std::vector<Value> inputs;
    if (entry.contains("inputs")) {
      for (const Json& number : entry["inputs"]) inputs.push_back(earlier_node(nodes, number));
    }
    require_integers(entry, {"integers"});
    Attributes attributes{.integers = entry.value("integers", std::vector<Index>{}),
                          .label = entry.value("label", "")};
    const auto constant = file.tensors.find(constant_name(nodes.size()));
    if (constant != file.tensors.end()) attributes.tensor = constant->second;
    nodes.push_back(Node::make(*op, std::move(inputs), std::move(attributes)));
  }
  if (std::ranges::any_of(nodes, is_in_loop)) {
    std::vector<Value> outermost;
    std::ranges::remove_copy_if(nodes, std::back_inserter(outermost), is_in_loop);
    check_loops(outermost);
  }
  return nodes;
}

const Value& outermost_node(const std::vector<Value>& nodes, const Json& number) {
  const Value& value = earlier_node(nodes, number);
  if (is_in_loop(value)) fail("its graph names a node that is inside a loop.");
  return value;
}

NamedValues read_named(const Json& numbers, const std::vector<Value>& nodes) {
  NamedValues values;
  for (const auto& item : numbers.items()) {
    values.emplace(item.key(), outermost_node(nodes, item.value()));
  }
  return values;
}

Outcome read_outcome(const Json& outcome, const std::vector<Value>& nodes) {
  return {.site = outcome.at("site").get<std::string>(),
          .family = outcome.at("family").get<std::string>(),
          .parameters = read_named(outcome.at("parameters"), nodes)};
}

void check_table(const PosteriorContents& contents, const std::vector<Value>& nodes) {
  if (contents.table.empty()) fail("it holds no draws.");
  for (const auto& [name, draws] : contents.table) {
    if (draws.shape().empty() || draws.size() == 0 || draws.shape()[0] != contents.stored_rows() ||
        draws.type() != contents.precision() || draws.type() == ElementType::uint8) {
      fail("the draws of \"{}\" differ from the others in number or type.", name);
    }
  }
  for (const Value& value : nodes) {
    if (!is_variable(Node::of(value)) || value.per_row()) continue;
    const std::string& name = Node::of(value).attributes.label;
    const auto draws = contents.table.find(name);
    if (draws == contents.table.end() ||
        without_first_axis(draws->second.shape()) != value.shape()) {
      fail("it lacks draws of \"{}\" with shape {}.", name, to_string(value.shape()));
    }
  }
}

void check_against_encoding(const PosteriorContents& contents) {
  const std::optional<Encoding>& encoding = contents.encoding;
  const std::size_t targets = encoding ? encoding->targets.size() : 0;
  if (const std::vector<double>& matrix = contents.correlation;
      !matrix.empty() && (matrix.size() != targets * targets || !Copula::of(matrix))) {
    fail("its correlation is not one of its targets.");
  }
  if (const std::optional<Tensor>& rows = contents.background;
      rows && (!encoding || rows->size() == 0 || rows->shape().size() != 2 ||
               without_first_axis(rows->shape()) != encoding->input_shape())) {
    fail("its background is not rows of its features.");
  }
}

PosteriorContents unpack(const TensorFile& file) {
  const auto field = [&](const std::string& key) -> const std::string& {
    if (!file.metadata.contains(key)) fail("its metadata has no \"{}\".", key);
    return file.metadata.at(key);
  };
  const auto json = [&](const std::string& key) {
    Json parsed = parse_json(field(key));
    if (parsed.is_discarded()) fail("its metadata \"{}\" is not valid JSON.", key);
    return parsed;
  };
  if (!file.metadata.contains("format") || field("format") != "dubito")
    fail("it is a safetensors file of another kind.");
  PosteriorContents contents;
  while (contents.format_version > 0 &&
         field("format_version") != std::to_string(contents.format_version))
    --contents.format_version;
  if (contents.format_version == 0) {
    fail("it has format version {}, and this dubito reads up to version {}. Upgrade dubito.",
         field("format_version"), PosteriorContents::newest_format);
  }
  field("checksum");  // Verified on reading, if it is there.

  for (const auto& [name, tensor] : file.tensors) {
    if (name.starts_with(draws_prefix)) contents.table[name.substr(draws_prefix.size())] = tensor;
    if (name.starts_with(stats_prefix)) {
      contents.sample_stats[name.substr(stats_prefix.size())] = tensor;
    }
  }
  const Json graph = json("graph");
  const std::vector<Value> nodes = read_nodes(graph.at("nodes"), file);
  contents.latents = read_named(graph.at("latents"), nodes);
  if (graph.contains("outcome")) contents.outcome = read_outcome(graph["outcome"], nodes);
  for (const Json& other : graph.value("other_outcomes", Json::array())) {
    contents.other_outcomes.push_back(read_outcome(other, nodes));
  }
  graph.value("deterministics", Json::array()).get_to(contents.deterministics);
  contents.fresh_draws = read_named(graph.value("fresh_draws", Json::object()), nodes);
  check_table(contents, nodes);
  const Json record = json("fit");
  require_integers(record, {"steps", "warmup", "batch", "chains", "seed", "rows", "fingerprint"});
  record.get_to(contents.record);
  if (file.metadata.contains("encoding")) {
    contents.encoding = encoding_from_json(field("encoding"));
    check_encoding(*contents.encoding, contents.outcome);
  }
  if (graph.contains("novelty")) {
    if (!contents.encoding) fail("it has a novelty, but no encoding.");
    contents.novelty = {outermost_node(nodes, graph["novelty"].at("share")),
                        outermost_node(nodes, graph["novelty"].at("log_temperature"))};
    unpack_novelty(file, *contents.encoding, *contents.novelty);
  }
  if (file.metadata.contains("health")) {
    contents.health = health_from_json(json("health"));
  }
  contents.calibration = unpack_calibration(file, contents.outcome);
  contents.fitted_rows = unpack_fitted_rows(file);
  if (file.metadata.contains("estimators")) {
    json("estimators").get_to(contents.estimators);
  }
  if (file.metadata.contains("elbo")) contents.elbo = json("elbo").get<double>();
  if (file.metadata.contains("description_length")) {
    const Json bits = json("description_length");
    contents.description_length = {bits.at("prior").get<double>(), bits.at("weights").get<double>(),
                                   bits.at("misfits").get<double>()};
  }
  if (file.metadata.contains("hyperparameters"))
    json("hyperparameters").get_to(contents.hyperparameters);
  if (file.metadata.contains("correlation")) json("correlation").get_to(contents.correlation);
  if (file.metadata.contains("dimensions")) json("dimensions").get_to(contents.dimensions);
  if (file.tensors.contains("background")) contents.background = file.tensors.at("background");
  check_against_encoding(contents);
  return contents;
}

/// `name` is for messages.
TensorFile pack_named(const PosteriorContents& contents, const std::string& name) {
  try {
    return pack(contents);
  } catch (const Json::exception&) {
    fail("{} cannot be written: the name of a site is not valid UTF-8.", name);
  }
}

template <class Read>
Posterior open(const std::string& name, const Read& read) {
  try {
    return PosteriorContents::wrap(unpack(read()));
  } catch (const InputError& error) {
    fail("{} cannot be opened as a dubito model: {}", name, error.what());
  } catch (const Json::exception& error) {
    fail("{} cannot be opened as a dubito model: its metadata is malformed ({}).", name,
         error.what());
  }
}

}  // namespace

void Posterior::save(const std::filesystem::path& path) const {
  write_safetensors(path, pack_named(*contents_, path.string()));
}

std::vector<std::byte> Posterior::to_bytes() const {
  return safetensors_bytes(pack_named(*contents_, "the model"));
}

Posterior Posterior::load(const std::filesystem::path& path) {
  const TensorFile file = read_safetensors(path);
  return open(path.string(), [&]() -> const TensorFile& { return file; });
}

Posterior Posterior::from_bytes(std::span<const std::byte> bytes) {
  return open("the data in memory", [&] { return parse_safetensors(bytes); });
}

}  // namespace dubito
