#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/summary.h"

namespace dubito {

enum class Tone { good, doubtful, bad, neutral };

/// One point of the verdict.
struct Finding {
  Tone tone = Tone::neutral;
  std::string claim;       ///< A short sentence.
  std::string evidence{};  ///< The figures behind it, in a sentence or two.
};

/// Some part of the rows is covered less often than chance allows.
struct Shortfall {
  Tone tone = Tone::doubtful;
  std::string evidence;
};

std::optional<Shortfall> class_shortfall(const Report& report, const MethodSummary& summary);
std::optional<Shortfall> tenth_shortfall(const Report& report, const MethodSummary& summary);

/// Whether the model has learnt anything from its inputs. Only then does calibration deserve
/// praise.
bool beats_guessing(const Report& report, const MethodSummary& summary);

/// Whether to believe one model. `subject` starts the first claim, as "The model".
std::vector<Finding> model_findings(const Report& report, const MethodSummary& summary,
                                    const std::string& subject);

/// Which of several methods to pick, and at what cost. They come ranked.
std::vector<Finding> choice_findings(const Report& report, std::span<const MethodSummary> ranking);

/// The whole verdict, which ends with failed fits and warnings.
std::vector<Finding> findings(const Report& report);

}  // namespace dubito
