#include "posterior/novelty.h"

#include <algorithm>
#include <cmath>

#include "storage/json.h"
#include "storage/safetensors.h"

namespace dubito {

// NOLINTNEXTLINE(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, name, has_levels, edges, shares, rows, design_effect)

std::size_t Profile::bin_of(double value) const {
  if (std::isnan(value)) return edges.size() + 1;
  const std::size_t bin = std::ranges::lower_bound(edges, value) - edges.begin();
  return has_levels && bin < edges.size() && edges[bin] != value ? edges.size() : bin;
}

void pack_novelty(const Novelty& novelty, TensorFile& file) {
  const nlohmann::json json{{"factors", novelty.factors}, {"profiles", novelty.profiles}};
  file.metadata["novelty"] = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void unpack_novelty(const TensorFile& file, const Encoding& encoding, Novelty& novelty) {
  if (!file.metadata.contains("novelty")) fail("its metadata has no \"novelty\".");
  const nlohmann::json json = parse_json(file.metadata.at("novelty"));
  json.at("factors").get_to(novelty.factors);
  json.at("profiles").get_to(novelty.profiles);

  const Index targets = std::ssize(encoding.targets);
  const Index watched =
      encoding.kind == Encoding::Kind::table ? std::ssize(encoding.columns) : targets;
  const auto is_share = [](double x) { return x >= 0 && x <= 1; };
  const auto is_factor = [](double x) { return x > 0 && std::isfinite(x); };
  const auto is_profile = [&](const Profile& profile) {
    return profile.shares.size() == profile.edges.size() + 2 && profile.rows >= 1 &&
           profile.design_effect >= 1 && std::ranges::is_sorted(profile.edges) &&
           std::ranges::all_of(profile.shares, is_share);
  };
  if (!novelty.share.shape().empty() || !novelty.log_temperature.shape().empty() ||
      (!novelty.factors.empty() &&
       std::ssize(novelty.factors) != (encoding.classifies() ? 1 : targets)) ||
      std::ssize(novelty.profiles) != 1 + watched ||
      !std::ranges::all_of(novelty.factors, is_factor) ||
      !std::ranges::all_of(novelty.profiles, is_profile)) {
    fail("its novelty does not suit what it predicts.");
  }
}

}  // namespace dubito
