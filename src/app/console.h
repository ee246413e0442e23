#pragma once

#include <functional>
#include <iosfwd>
#include <string_view>

#include "dubito/fit.h"

namespace dubito {

/// Where a command speaks, and how it learns that it should stop.
struct Console {
  std::ostream& out;   ///< Results.
  std::ostream& err;   ///< Warnings.
  bool quiet = false;  ///< Drops remarks and progress, but never results or warnings.

  std::function<void(const Progress&)> show_progress{};
  std::function<void()> hide_progress{};
  std::function<bool()> interrupted{};

  /// Writes a result at once. Throws if it cannot be written.
  void print(std::string_view text) const;

  /// A line about what the command is doing.
  void remark(std::string_view line) const;

  /// A line of progress, beside the warnings.
  void note(std::string_view line) const;

  void warn(std::string_view message) const;

  [[nodiscard]] bool should_stop() const { return interrupted && interrupted(); }
  void throw_if_interrupted() const;
};

}  // namespace dubito
