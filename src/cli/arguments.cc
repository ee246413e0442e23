#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <limits>

#include "cli/help.h"
#include "cli/method_help.h"
#include "cli/values.h"
#include "core/fail.h"
#include "core/suggest.h"
#include "core/text.h"

namespace dubito {
namespace {

/// Declares one command's flags. CLI11 only splits the arguments: values.h reads the numbers,
/// since CLI11 takes 010 as octal and wraps -1 around.
class Flags {
 public:
  Flags(CLI::App& program, const char* name, const char* summary, const std::string& footer)
      : command_(program.add_subcommand(name, summary)) {
    command_->footer(footer);
  }

  CLI::Option* option(const std::string& flag, const std::string& type, const std::string& help,
                      const std::function<void(const std::string&)>& take) {
    const auto take_each = [take](const CLI::results_t& values) {
      std::for_each(values.begin(), values.end(), take);
      return true;
    };
    return command_->add_option(flag, take_each, help)->type_name(type);
  }

  template <class T>
  CLI::Option* text(const std::string& flag, const char* type, T& field, const char* help) {
    return option(flag, type, help, [&field](const std::string& value) { field = value; });
  }

  void texts(const std::string& flag, const char* type, std::vector<std::string>& field,
             const char* help) {
    option(flag, type, help, [&field](const std::string& value) {
      field.push_back(value);
    })->take_all();
  }

  template <class T>
  void count(const std::string& flag, T& field, const char* help) {
    option(flag, "N", help,
           [&field, flag](const auto& value) { field = count_value(flag, value); });
  }

  template <class T>
  void number(const std::string& flag, T& field, const char* help) {
    option(flag, "X", help,
           [&field, flag](const auto& value) { field = number_value(flag, value); });
  }

  /// `names` are in the order of the enumeration.
  template <class Enum, class T>
  void choice(const std::string& flag, const char* type, T& field,
              const std::vector<std::string>& names, const char* help) {
    option(flag, type, help, [&field, flag, names](const std::string& value) {
      field = static_cast<Enum>(choice_value(flag, value, names));
    });
  }

  void toggle(const std::string& flag, bool& field, const char* help) {
    command_->add_flag_callback(
        flag, [&field] { field = true; }, help);
  }

  void seed(std::uint64_t& field, const char* help) {
    option("--seed", "N", help,
           [&field](const auto& value) { field = seed_value("--seed", value); });
  }

  void data(DataSource& source, const char* part_help) {
    text("DATA", "", source.path,
         "A CSV or TSV table (- for standard input), an .npz file or an image folder")
        ->required();
    choice<Part>("--part", "PART", source.part, {"train", "test"}, part_help);
    texts("--missing", "TEXT", source.missing,
          "Another spelling of a missing cell; may be repeated");
  }

  void model(std::filesystem::path& path) {
    text("MODEL", "", path, "A file that fit wrote")->required();
  }

  void common(int& threads, bool& quiet) {
    option("--threads", "N", "Results do not depend on it [every core]",
           [&threads](const std::string& value) {
             threads = static_cast<int>(
                 std::min<Index>(count_value("--threads", value), std::numeric_limits<int>::max()));
           });
    toggle("--quiet", quiet, "Print only results, warnings and errors");
  }

  [[nodiscard]] bool chosen() const { return command_->parsed(); }

 private:
  CLI::App* command_;
};

void declare(Flags& flags, FitCommand& fit) {
  flags.text("-o,--output", "MODEL", fit.output, "The file to write");
  flags.texts("--target", "COLUMN", fit.targets,
              "The column to predict: a name, or a position from 1; a,b for several");
  flags.choice<Task>("--task", "TASK", fit.task, {"classification", "regression"},
                     "classification or regression [inferred from the target]");
  flags.data(fit.data, "Of a folder of images: train or test [train]");
  flags.number("--holdout", fit.holdout, "Set this fraction of the rows aside, and score on them");
  flags.text("--net", "NET", fit.network,
             "See below [gated:50,50; images: lenet5; sequences: lstm:64]");
  flags.choice<nn::Likelihood>("--likelihood", "NAME", fit.likelihood,
                               {"student-t", "normal-varying", "normal"},
                               "student-t, normal-varying or normal [student-t, unless many tie]");
  flags.text("--method", "METHOD", fit.method, "One of those below [the first]");
  flags.count("--steps", fit.steps, "Steps of each chain [depends on the method and the data]");
  flags.count("--warmup", fit.warmup, "Steps before the first kept draw [depends on the method]");
  flags.count("--keep", fit.keep, "Draws to store from each chain [depends on the method]");
  flags.count("--batch", fit.batch, "Rows in each step [128; hmc, nuts: all]");
  flags.count("--chains", fit.chains,
              "Independent chains, whose draws are pooled [depends on the method]");
  flags.seed(fit.seed, "The same seed gives the same model [0]");
  flags.choice<Precision>("--precision", "TYPE", fit.precision, {"float32", "float64"},
                          "float32 or float64 [float32]");
  for (const std::string& name : method_option_names()) {
    const std::string flag = fmt::format("--{}", name);
    const auto take = [&fit, name, flag](const std::string& value) {
      if (takes_word(name)) {
        fit.method_choices[name] = value;
      } else {
        fit.method_options[name] = number_value(flag, value);
      }
    };
    flags.option(flag, "X", "", take)->group("");  // The footer lists these under their methods.
  }
}

void declare(Flags& flags, Query& query) {
  flags.model(query.model);
  flags.data(query.data, "Of a folder of images: train or test [test]");
  flags.number("--level", query.level, "Probability within a regression's intervals [0.9]");
  flags.count("--draws", query.draws.draws,
              "Posterior draws to use [all stored; vi, dropout: 100]");
  flags.seed(query.draws.seed, "For a posterior that draws noise, as vi does [0]");
  flags.toggle("--deterministic", query.draws.deterministic,
               "Turn that noise off: no dropout, and the mean weights of vi");
}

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
  bool quiet = false;

  FitCommand fit;
  Flags fit_flags(program, "fit", "Fit a model to a table, images or sequences",
                  fmt::format("{}\n{}", describe_methods(), help::fit));
  declare(fit_flags, fit);
  fit_flags.common(fit.threads, quiet);

  PredictCommand predict;
  Flags predict_flags(program, "predict", "Predict new rows, with uncertainty", help::predict);
  predict_flags.text("-o,--output", "FILE", predict.output, "The file to write [standard output]");
  declare(predict_flags, predict.query);
  predict_flags.common(predict.query.draws.threads, quiet);

  EvaluateCommand evaluate;
  Flags evaluate_flags(program, "evaluate", "Score a model on rows whose target is known",
                       help::evaluate);
  evaluate_flags.toggle("--json", evaluate.json, "Print one JSON object");
  declare(evaluate_flags, evaluate.query);
  evaluate_flags.common(evaluate.query.draws.threads, quiet);

  InfoCommand info;
  int unused_threads = 0;
  Flags info_flags(program, "info", "Describe a model", help::info);
  info_flags.model(info.model);
  info_flags.toggle("--json", info.json, "Print one JSON object");
  info_flags.common(unused_threads, quiet);

  try {
    program.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return {Notice{program.help()}};
  } catch (const CLI::CallForVersion&) {
    return {Notice{program.version() + '\n'}};
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    fail("{} needs exactly one value. {}", message.substr(0, message.find(':')),
         help_hint(program));
  } catch (const CLI::ParseError& error) {
    reject_leftovers(program);
    fail("{}. {}", error.what(), help_hint(program));
  }
  reject_leftovers(program);
  if (fit_flags.chosen()) return {fit, quiet};
  if (predict_flags.chosen()) return {predict, quiet};
  if (evaluate_flags.chosen()) return {evaluate, quiet};
  if (info_flags.chosen()) return {info, quiet};
  fail("name a command.\n\n{}", trimmed(program.help()));
}

}  // namespace dubito
