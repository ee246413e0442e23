#include "cli/arguments.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/command_flags.h"
#include "cli/help.h"
#include "cli/method_help.h"
#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"

namespace dubito {
namespace {

std::string help_hint(const CLI::App& program) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  if (chosen.empty()) return "See dubito --help.";
  return fmt::format("See dubito {} --help.", chosen.front()->get_name());
}

/// Explains the first argument that nothing took. It is often why a required one seems absent.
void reject_leftovers(const CLI::App& program) {
  std::vector<std::string> leftovers = program.remaining(/*recurse=*/true);
  std::erase(leftovers, "--");
  if (leftovers.empty()) return;
  const std::string word = leftovers.front().substr(0, leftovers.front().find('='));
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  std::vector<std::string> known;
  if (chosen.empty()) {
    for (const CLI::App* command : program.get_subcommands({}))
      known.push_back(command->get_name());
    fail("{} is not a command.{} The commands are {}.", in_quotes(word), suggestion(word, known),
         quoted_list(known));
  }
  for (const CLI::Option* option : chosen.front()->get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back(fmt::format("--{}", name));
  }
  if (std::find(known.begin(), known.end(), word) != known.end()) {
    fail("{} must come after {}.", word, chosen.front()->get_name());
  }
  fail("{} does not take {}.{} {}", chosen.front()->get_name(), in_quotes(word),
       suggestion(word, known), help_hint(program));
}

}  // namespace

Invocation parse_arguments(std::span<const std::string> arguments) {
  CLI::App program("Bayesian neural networks: predictions that say how sure they are.", "dubito");
  program.footer(help::program)->require_subcommand(0, 1)->allow_extras();
  program.set_version_flag("--version", "dubito " DUBITO_VERSION, "Print the version and exit");
  program.get_formatter()->column_width(24);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");

  Invocation invocation;
  const auto add = [&]<class Command>(Command& command, const char* name, const char* summary,
                                      const std::string& footer) {
    CLI::App* app = program.add_subcommand(name, summary)->footer(footer);
    app->callback([&] { invocation.command = command; });
    declare(Flags(*app, invocation.quiet), command);
  };
  FitCommand fit;
  PredictCommand predict;
  EvaluateCommand evaluate;
  CalibrateCommand calibrate;
  ScoreCommand score;
  CompareCommand compare;
  MonitorCommand monitor;
  SuggestCommand suggest;
  ExportCommand exporting;
  InfoCommand info;
  add(fit, "fit", "Fit a model to a table, images or sequences",
      fmt::format("{}\n{}", describe_methods(), help::fit));
  add(predict, "predict", "Predict new rows, with uncertainty",
      fmt::format(help::predict, fmt::join(column_names(regression_columns), ", "),
                  fmt::join(column_names(class_columns), ", ")));
  add(evaluate, "evaluate", "Score a model on rows whose target is known", help::evaluate);
  add(calibrate, "calibrate", "Correct a model's confidence with rows that it has not seen",
      help::calibrate);
  add(score, "score", "Score predictions that any framework saved", help::score);
  add(compare, "compare", "Try several methods on the same data", help::compare);
  add(monitor, "monitor", "Look for drift in rows with no labels, and say what score to expect",
      help::monitor);
  add(suggest, "suggest", "Choose the rows that are most worth labelling next", help::suggest);
  add(exporting, "export", "Write a model as ONNX, or its draws for PyTorch", help::exporting);
  add(info, "info", "Describe a model", help::info);

  try {
    program.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return {HelpText{program.help()}};
  } catch (const CLI::CallForVersion&) {
    return {HelpText{program.version() + '\n'}};
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    fail("{} needs exactly one value. {}", message.substr(0, message.find(':')),
         help_hint(program));
  } catch (const CLI::ParseError& error) {
    reject_leftovers(program);
    fail("{}. {}", error.what(), help_hint(program));
  }
  reject_leftovers(program);
  if (program.get_subcommands().empty()) fail("name a command.\n\n{}", trimmed(program.help()));
  return invocation;
}

}  // namespace dubito
