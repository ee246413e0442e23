#include "posterior/fitted_rows.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/fail.h"
#include "storage/json.h"
#include "storage/safetensors.h"

namespace dubito {
namespace {

constexpr const char* stored_name = "fitted_rows";
constexpr Index hash_size = sizeof(std::uint32_t);

}  // namespace

FittedRows FittedRows::of(std::span<const std::uint64_t> fingerprints) {
  std::vector<std::uint32_t> all(fingerprints.begin(), fingerprints.end());
  std::ranges::sort(all);
  FittedRows fitted{.rows = std::ssize(all)};
  Index tied = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool repeats = i > 0 && all[i] == all[i - 1];
    if (!repeats) fitted.hashes.push_back(all[i]);
    if (repeats || (i + 1 < all.size() && all[i] == all[i + 1])) ++tied;
  }
  if (tied > 0) fitted.tie_share = static_cast<double>(tied) / static_cast<double>(fitted.rows);
  return fitted;
}

bool FittedRows::contains(std::uint64_t fingerprint) const {
  return std::ranges::binary_search(hashes, static_cast<std::uint32_t>(fingerprint));
}

// Four standard errors: of the binomial count, and of the tie share, whose rows come in pairs.
bool FittedRows::exceeds_chance(Index matched, Index count) const {
  const auto n = static_cast<double>(count);
  const double variance = tie_share * (1 - tie_share) * (n + 2 * n * n / static_cast<double>(rows));
  return static_cast<double>(matched) > n * tie_share + 4 * std::sqrt(variance) + 1;
}

void pack_fitted_rows(const FittedRows& fitted, TensorFile& file) {
  std::vector<std::uint8_t> bytes(fitted.hashes.size() * hash_size);
  if (bytes.empty()) return;
  std::memcpy(bytes.data(), fitted.hashes.data(), bytes.size());
  file.tensors[stored_name] = Tensor({std::ssize(fitted.hashes), hash_size}, std::move(bytes));
  file.metadata[stored_name] =
      nlohmann::json{{"rows", fitted.rows}, {"tie_share", fitted.tie_share}}.dump();
}

std::optional<FittedRows> unpack_fitted_rows(const TensorFile& file) {
  if (!file.tensors.contains(stored_name) || !file.metadata.contains(stored_name)) {
    return std::nullopt;
  }
  const nlohmann::json json = parse_json(file.metadata.at(stored_name));
  require_integers(json, {"rows"});
  const Tensor& stored = file.tensors.at(stored_name);
  const Index count = stored.size() / hash_size;
  if (stored.type() != ElementType::uint8 || count == 0 ||
      stored.shape() != Shape{count, hash_size}) {
    fail("its hashes of the fitted rows are not rows of {} bytes.", hash_size);
  }
  FittedRows fitted{.hashes = std::vector<std::uint32_t>(count),
                    .rows = json.at("rows").get<Index>(),
                    .tie_share = json.at("tie_share").get<double>()};
  std::memcpy(fitted.hashes.data(), stored.bytes().data(), stored.bytes().size());
  if (!std::ranges::is_sorted(fitted.hashes) || fitted.rows < 1 || fitted.tie_share < 0 ||
      fitted.tie_share > 1) {
    fail("its record of the fitted rows is out of order or out of range.");
  }
  return fitted;
}

}  // namespace dubito
