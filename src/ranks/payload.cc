#include "ranks/payload.h"

#include <cstdint>
#include <vector>

namespace dubito {

Payload& Payload::add(const std::string& name, Index count) {
  tensors[name] = Tensor({}, std::vector{static_cast<double>(count)});
  return *this;
}

Payload& Payload::add(const std::string& name, std::span<const std::byte> bytes) {
  const auto* start = reinterpret_cast<const std::uint8_t*>(bytes.data());
  tensors[name] = Tensor({std::ssize(bytes)}, std::vector(start, start + bytes.size()));
  return *this;
}

Payload& Payload::add(const std::string& name, std::string_view text) {
  return add(name, std::as_bytes(std::span(text)));
}

Index Payload::count(const std::string& name) const {
  return static_cast<Index>(tensors.at(name)[0]);
}

std::span<const std::byte> Payload::bytes(const std::string& name) const {
  return tensors.at(name).bytes();
}

std::string Payload::text(const std::string& name) const {
  const std::span<const std::uint8_t> payloads = tensors.at(name).values<std::uint8_t>();
  return {payloads.begin(), payloads.end()};
}

}  // namespace dubito
