#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "dubito/tensor.h"

namespace dubito {

/// What one rank tells another: named tensors, which may stand for counts, text or any bytes.
struct Payload {
  Data tensors{};

  Payload& add(const std::string& name, Index count);
  Payload& add(const std::string& name, std::span<const std::byte> bytes);
  Payload& add(const std::string& name, std::string_view text);

  [[nodiscard]] bool has(const std::string& name) const { return tensors.contains(name); }
  [[nodiscard]] Index count(const std::string& name) const;
  [[nodiscard]] std::span<const std::byte> bytes(const std::string& name) const;
  [[nodiscard]] std::string text(const std::string& name) const;
};

}  // namespace dubito
