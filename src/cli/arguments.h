#pragma once

#include <span>
#include <string>
#include <variant>

#include "app/commands.h"
#include "app/export/export.h"

namespace dubito {

/// The text that --help or --version asks for.
struct HelpText {
  std::string text;
};

struct Invocation {
  std::variant<HelpText, FitCommand, PredictCommand, EvaluateCommand, CalibrateCommand,
               ScoreCommand, CompareCommand, MonitorCommand, SuggestCommand, ExportCommand,
               InfoCommand>
      command;
  bool quiet = false;
};

/// Reads the arguments that follow the program's name. Throws InputError for bad usage.
Invocation parse_arguments(std::span<const std::string> arguments);

}  // namespace dubito
