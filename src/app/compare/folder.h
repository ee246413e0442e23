#pragma once

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "criticism/trial.h"
#include "dubito/posterior.h"

namespace dubito {

/// What some results depend on, by the name that a user knows it under.
using Settings = std::map<std::string, std::string>;

struct TimedFit {
  Posterior posterior;
  double seconds = 0;
};

// A trial that has a model, as the folder keeps it: without its repeat and split.
std::string packed_trial(const Trial& trial);
Trial unpacked_trial(const std::string& bytes);

/// Keeps each finished fit and trial of a comparison, so that a second run does only what is
/// left. Every file appears whole, and threads may use different names at once.
class CompareFolder {
 public:
  /// Makes the folder if need be, and locks it. Throws if it is in use, or holds fits that had
  /// other settings, or files that a comparison would overwrite but did not write.
  CompareFolder(std::filesystem::path path, const Settings& fitting);

  /// Likewise, for the settings of one method.
  void require_same(const std::string& fit_name, const Settings& method) const;

  // What is absent, damaged or was scored otherwise is not found, and so is made again.

  [[nodiscard]] std::optional<TimedFit> find_fit(const std::string& name) const;
  void save_fit(const std::string& name, const TimedFit& fit) const;

  [[nodiscard]] std::optional<Trial> find_trial(const std::string& name,
                                                const Settings& scoring) const;
  void save_trial(const std::string& name, const Settings& scoring, const Trial& trial) const;

 private:
  /// Records the settings in `file`, unless fits whose names start with `prefix` had others.
  void agree(const std::filesystem::path& file, std::string_view prefix,
             const Settings& settings) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

}  // namespace dubito
