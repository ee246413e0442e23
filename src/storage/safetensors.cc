#include "storage/safetensors.h"

#define XXH_INLINE_ALL  // So that nothing more has to be linked.
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "core/aligned.h"
#include "core/fail.h"
#include "core/io/files.h"
#include "core/io/mappings.h"
#include "core/shape.h"

namespace dubito {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "Tensors are mapped as they are stored.");

constexpr const char* metadata_key = "__metadata__";
constexpr const char* checksum_key = "checksum";
constexpr Index length_bytes = 8;
constexpr Index data_alignment = 64;
constexpr Index header_limit = 100'000'000;  // That of the reference implementation.

/// In the order of ElementType.
constexpr std::array<std::string_view, 3> type_names{"U8", "F32", "F64"};

std::string_view name_of(ElementType type) { return type_names.at(static_cast<std::size_t>(type)); }

/// Saved files depend on this definition. Each field follows its length, so that no two contents
/// feed the hash the same bytes.
std::string checksum_of(const TensorFile& file) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  const auto add = [&state](const auto& field) {
    const std::span bytes = std::as_bytes(std::span(field));
    const std::uint64_t length = bytes.size();
    XXH3_64bits_update(&state, &length, sizeof length);
    for_each_stretch(bytes, [&](std::span<const std::byte> part) {
      XXH3_64bits_update(&state, part.data(), part.size());
    });
  };
  add(Shape{std::ssize(file.tensors)});
  for (const auto& [name, tensor] : file.tensors) {
    add(name);
    add(name_of(tensor.type()));
    add(tensor.shape());
    add(tensor.bytes());
  }
  for (const auto& [key, value] : file.metadata) {
    if (key == checksum_key) continue;
    add(key);
    add(value);
  }
  return fmt::format("xxh3:{:016x}", XXH3_64bits_digest(&state));
}

Json parse_header(std::string_view text) {
  // A header nests only as {"name": {"shape": [length]}}, and may not repeat a name.
  constexpr int depth_limit = 3;
  std::set<std::string> names;
  const auto check = [&names](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > depth_limit) fail("its header is nested too deeply.");
    if (depth == 1 && event == Json::parse_event_t::key) {
      const auto name = value.get<std::string>();
      if (!names.insert(name).second) fail("its header names \"{}\" twice.", name);
    }
    return true;
  };
  Json header = Json::parse(text, check, /*allow_exceptions=*/false);
  // The parser takes a zero byte for the end of the text.
  if (!header.is_object() || text.find('\0') != std::string_view::npos) {
    fail("its header is not valid JSON.");
  }
  return header;
}

std::map<std::string, std::string> read_metadata(const Json& entry) {
  const auto is_text = [](const Json& value) { return value.is_string(); };
  if (!entry.is_object() || !std::all_of(entry.begin(), entry.end(), is_text)) {
    fail("its metadata is not a map from text to text.");
  }
  return entry.get<std::map<std::string, std::string>>();
}

std::vector<Index> read_counts(const std::string& name, const Json& entry, const char* field) {
  const auto is_count = [](const Json& value) {
    return value.is_number_unsigned() && std::in_range<Index>(value.get<std::uint64_t>());
  };
  const auto list = entry.find(field);
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), is_count)) {
    fail("tensor \"{}\" has no valid {}.", name, field);
  }
  return list->get<std::vector<Index>>();
}

ElementType read_type(const std::string& name, const Json& entry) {
  const auto type = entry.find("dtype");
  if (type == entry.end() || !type->is_string()) fail("tensor \"{}\" has no valid dtype.", name);
  const auto type_name = type->get<std::string>();
  for (std::size_t index = 0; index < type_names.size(); ++index) {
    if (type_names.at(index) == type_name) return static_cast<ElementType>(index);
  }
  fail("tensor \"{}\" holds {}, but only U8, F32 and F64 can be read.", name, type_name);
}

/// A file's bytes, and what keeps them alive.
struct Held {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

Tensor read_tensor(const std::string& name, const Json& entry, Index data_start, const Held& held) {
  const ElementType type = read_type(name, entry);
  Shape shape = read_counts(name, entry, "shape");
  const std::vector<Index> offsets = read_counts(name, entry, "data_offsets");
  const Index size = element_count(shape) * byte_size(type);
  if (offsets.size() != 2 || offsets[1] - offsets[0] != size) {
    fail("the offsets of tensor \"{}\" do not fit its shape {}.", name, to_string(shape));
  }
  const std::span data = held.bytes.subspan(data_start);
  if (offsets[1] > std::ssize(data)) {
    fail("it is cut short: tensor \"{}\" lacks {} bytes.", name, offsets[1] - std::ssize(data));
  }
  if ((data_start + offsets[0]) % byte_size(type) != 0) {
    fail("tensor \"{}\" is not aligned to the size of its elements.", name);
  }
  return {std::move(shape), type, data.subspan(offsets[0], size), held.owner};
}

/// The format allows no byte of the data to belong to two tensors, or to none.
void require_tiling(const TensorFile& file, std::span<const std::byte> data) {
  std::vector<std::pair<Index, Index>> extents;
  extents.reserve(file.tensors.size());
  for (const auto& [name, tensor] : file.tensors) {
    extents.emplace_back(tensor.bytes().data() - data.data(), std::ssize(tensor.bytes()));
  }
  std::sort(extents.begin(), extents.end());
  Index end = 0;
  for (const auto& [start, size] : extents) {
    if (start != end) fail("its tensors {}.", start < end ? "overlap" : "leave a gap");
    end += size;
  }
  if (end != std::ssize(data)) fail("{} bytes follow its last tensor.", std::ssize(data) - end);
}

TensorFile read_held(const Held& held) {
  const std::span bytes = held.bytes;
  if (std::ssize(bytes) <= length_bytes) fail("it is cut short, at {} bytes.", bytes.size());
  Index length = 0;
  std::memcpy(&length, bytes.data(), length_bytes);
  if (length <= 0 || length > header_limit || bytes[length_bytes] != std::byte{'{'}) {
    fail("it is not a .dubito or safetensors file.");
  }
  const Index data_start = length_bytes + length;
  if (data_start > std::ssize(bytes)) fail("it is cut short, inside its header.");

  const Json header = parse_header(
      std::string_view(reinterpret_cast<const char*>(bytes.data()) + length_bytes, length));
  TensorFile file;
  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name == metadata_key) {
      file.metadata = read_metadata(entry);
    } else {
      file.tensors.emplace(name, read_tensor(name, entry, data_start, held));
    }
  }
  require_tiling(file, bytes.subspan(data_start));
  if (file.metadata.contains(checksum_key) && file.metadata[checksum_key] != checksum_of(file)) {
    fail("it is damaged: its contents do not match its checksum.");
  }
  return file;
}

/// Gives `write` the file's bytes, piece by piece. `name` is for messages.
template <class Write>
void write_pieces(const TensorFile& file, const std::string& name, const Write& write) {
  if (file.tensors.contains(metadata_key)) {
    fail("cannot write {}: the format reserves the name \"{}\".", name, metadata_key);
  }
  Json header;
  header[metadata_key] = file.metadata;
  header[metadata_key][checksum_key] = checksum_of(file);

  // With the widest elements first, every tensor is aligned and there are no gaps.
  std::vector<std::span<const std::byte>> blocks;
  Index end = 0;
  for (const ElementType type : {ElementType::float64, ElementType::float32, ElementType::uint8}) {
    for (const auto& [key, tensor] : file.tensors) {
      if (tensor.type() != type) continue;
      const Index start = std::exchange(end, end + std::ssize(tensor.bytes()));
      header[key] = {
          {"dtype", name_of(type)}, {"shape", tensor.shape()}, {"data_offsets", {start, end}}};
      blocks.push_back(tensor.bytes());
    }
  }

  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    fail("cannot write {}: a name or its metadata is not valid UTF-8.", name);
  }
  const Index length = round_up(length_bytes + std::ssize(text), data_alignment) - length_bytes;
  if (length > header_limit) {
    fail("cannot write {}: its header takes {} bytes, but the format allows {}.", name, length,
         header_limit);
  }
  text.resize(length, ' ');

  write(std::as_bytes(std::span(&length, 1)));
  write(std::as_bytes(std::span(text)));
  for (const std::span<const std::byte> block : blocks) write(block);
}

Held copy_of(std::span<const std::byte> bytes) {
  const auto copy = std::make_shared<AlignedVector<std::byte>>();
  copy->reserve(bytes.size());
  for_each_stretch(bytes, [&](std::span<const std::byte> part) {
    copy->insert(copy->end(), part.begin(), part.end());
  });
  return {*copy, copy};
}

}  // namespace

void write_safetensors(const std::filesystem::path& path, const TensorFile& file) {
  AtomicFile output(path);
  write_pieces(file, path.string(), [&](std::span<const std::byte> piece) { output.write(piece); });
  output.commit();
}

std::vector<std::byte> safetensors_bytes(const TensorFile& file) {
  std::vector<std::byte> bytes;
  write_pieces(file, "the model", [&](std::span<const std::byte> piece) {
    bytes.insert(bytes.end(), piece.begin(), piece.end());
  });
  return bytes;
}

TensorFile read_safetensors(const std::filesystem::path& path) {
  const auto mapped = std::make_shared<const MappedFile>(path);
  // A copy is safe from whatever befalls the file, but a large file need not fit in memory.
  constexpr std::size_t most_copied = std::size_t{64} << 20U;
  const std::span bytes = mapped->bytes();
  const bool is_copied = bytes.size() <= most_copied;
  if (!is_copied) watch_mapping(bytes, path);
  try {
    return read_held(is_copied ? copy_of(bytes) : Held{bytes, mapped});
  } catch (const InputError& error) {
    fail("cannot read {}: {}", path.string(), error.what());
  }
}

TensorFile parse_safetensors(std::span<const std::byte> bytes) { return read_held(copy_of(bytes)); }

}  // namespace dubito
