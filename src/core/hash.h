#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/key.h"

namespace dubito {

/// Tells data apart by accident, not against an adversary. Model files hold such hashes, so the
/// result for given bytes must never change.
inline std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0) {
  Key key = Key(seed).with(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    key = key.with(word);
  }
  return key.bits();
}

}  // namespace dubito
