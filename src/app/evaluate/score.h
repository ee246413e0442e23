#pragma once

#include <functional>

#include "app/commands.h"
#include "readers/arrays/npy_file.h"
#include "report/report.h"

namespace dubito {

/// Opens the array that one of the command's paths names.
using OpenArray = std::function<NpyReader(const std::filesystem::path&)>;

/// Scores the command's draws. The report has one contender, with one trial.
Report scores_of(const ScoreCommand& command, const OpenArray& open, const Console& console);

}  // namespace dubito
