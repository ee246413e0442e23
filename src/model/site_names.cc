#include "model/site_names.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/fail.h"
#include "core/suggest.h"

namespace dubito {
namespace {

std::vector<std::string_view> alternatives_of(std::string_view pattern) {
  std::vector<std::string_view> alternatives;
  for (std::size_t bar = 0; bar != std::string_view::npos; pattern.remove_prefix(bar + 1)) {
    bar = pattern.find('|');
    alternatives.push_back(pattern.substr(0, bar));
  }
  return alternatives;
}

bool matches_glob(std::string_view glob, std::string_view name) {
  // Element i says whether the glob so far can stand for the name's first i characters.
  std::vector<bool> covers(name.size() + 1);
  covers[0] = true;
  for (const char symbol : glob) {
    std::vector<bool> next(covers.size());
    next[0] = symbol == '*' && covers[0];
    for (std::size_t i = 1; i < next.size(); ++i) {
      next[i] = symbol == '*' ? covers[i] || next[i - 1]
                              : covers[i - 1] && (symbol == '?' || symbol == name[i - 1]);
    }
    covers = std::move(next);
  }
  return covers.back();
}

/// A suggestion, or failing that the first few latents.
std::string hint(std::string_view glob, SiteNames latents) {
  constexpr std::size_t most_listed = 8;
  std::string text = suggestion(glob, latents);
  if (!text.empty() || latents.empty()) return text;
  if (latents.size() > most_listed) {
    latents.resize(most_listed);
    latents.emplace_back("and more");
  }
  return fmt::format(" The model has {}.", fmt::join(latents, ", "));
}

}  // namespace

bool matches(std::string_view pattern, std::string_view name) {
  return std::ranges::any_of(alternatives_of(pattern),
                             [&](std::string_view glob) { return matches_glob(glob, name); });
}

SiteNames latent_names(const Model& model, const Data& data) {
  SiteNames names;
  for (const Site& site : model.sites()) {
    if (!data.contains(site.name)) names.push_back(site.name);
  }
  return names;
}

SiteNames latents_matching(const std::string& pattern, const Model& model, const Data& data) {
  SiteNames latents = latent_names(model, data);
  for (const std::string_view glob : alternatives_of(pattern)) {
    const auto fits = [&](const std::string& name) { return matches_glob(glob, name); };
    if (std::ranges::any_of(latents, fits)) continue;
    const auto observed = std::ranges::find_if(model.sites(), fits, &Site::name);
    if (observed != model.sites().end()) {
      fail("the binding \"{}\" matches no latent site: the data names \"{}\", so it is observed.",
           glob, observed->name);
    }
    fail("the binding \"{}\" matches no latent site.{}", glob, hint(glob, latents));
  }
  std::erase_if(latents, [&](const std::string& name) { return !matches(pattern, name); });
  return latents;
}

}  // namespace dubito
