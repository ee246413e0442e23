// A model file: as it is, and with its header's length and its checksum made good, and then served.

#include <memory>
#include <string>
#include <vector>

#include "dubito/runtime.h"
#include "harness.h"
#include "posterior/contents.h"
#include "small_graph.h"
#include "storage/safetensors.h"

namespace dubito {
namespace {

/// The header is taken to end at its last brace before a byte that is not ASCII text.
std::vector<std::byte> mended(std::string_view file) {
  file.remove_prefix(std::min<std::size_t>(file.size(), 8));
  const auto is_text = [](char letter) { return letter >= ' ' && letter <= '~'; };
  const std::size_t end =
      file.rfind("}}", std::ranges::find_if_not(file, is_text) - file.begin()) + 2;
  std::string header(file.substr(0, end));
  if (const auto key = header.find("checksum"); key != std::string::npos) header[key] = 'k';
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = header.size();
  header.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  header += file.substr(std::min(file.find_first_not_of(' ', end), file.size()));
  return safetensors_bytes(parse_safetensors(std::as_bytes(std::span(header))));
}

void serve(std::span<const std::byte> bytes) {
  const std::unique_ptr<dubito_model, decltype(&dubito_close)> model(
      dubito_open_memory(bytes.data(), bytes.size()), dubito_close);
  if (!model || dubito_input_width(model.get()) > 10'000) return;
  std::vector<double> inputs(dubito_input_width(model.get()), 1);
  std::vector<double> outputs(dubito_output_width(model.get()));
  const dubito_options options{.level = 0, .draws = 2, .seed = 0, .reserved = {}};
  dubito_read_cell(model.get(), 0, "1", inputs.data());
  dubito_predict(model.get(), inputs.data(), 1, &options, outputs.data());
}

}  // namespace

void consume(std::string_view bytes) {
  dubito_close(dubito_open_memory(bytes.data(), bytes.size()));
  const std::vector<std::byte> file = mended(bytes);
  const Posterior posterior = Posterior::from_bytes(file);
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  if (!contents.outcome || (contents.encoding && contents.encoding->steps > 100)) return;
  std::vector<Value> roots;
  for (const auto& [name, value] : contents.outcome->parameters) roots.push_back(value);
  if (is_small(roots)) serve(file);
}

}  // namespace dubito
