#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/console.h"
#include "data/images.h"
#include "dubito/fit.h"
#include "dubito/nn.h"
#include "posterior/encoding_target.h"

/// The commands of the program, as functions of plain options. docs/command-line.md is their
/// reference. Each throws InputError, InferenceError or Cancelled.
namespace dubito {

/// A table ("-" for standard input), an .npz file or a folder of images.
struct DataSource {
  std::filesystem::path path{};
  std::optional<Part> part{};          ///< By default train to fit, and test otherwise.
  std::vector<std::string> missing{};  ///< More spellings of a missing cell.
};

/// What is left unset is chosen to suit the data.
struct FitCommand {
  DataSource data{};
  std::filesystem::path output{};
  std::vector<std::string> targets{};  ///< As TargetOptions::columns.
  std::optional<Task> task{};
  std::optional<std::string> network{};
  std::optional<nn::Likelihood> likelihood{};
  std::string method = Method().name();
  std::map<std::string, double> method_options{};
  std::map<std::string, std::string> method_choices{};
  std::optional<Index> steps{};
  std::optional<Index> warmup{};
  std::optional<Index> keep{};
  std::optional<Index> batch{};
  std::optional<Index> chains{};
  std::uint64_t seed = 0;
  std::optional<double> holdout{};  ///< The fraction of rows to set aside and score on.
  Precision precision = Precision::float32;
  int threads = 0;
};

/// What predict and evaluate share.
struct Query {
  std::filesystem::path model{};
  DataSource data{};
  DrawOptions draws{};
  double level = 0.9;  ///< Of a regression's central intervals.
};

struct PredictCommand {
  Query query{};
  std::filesystem::path output{};  ///< Empty or "-" for the console.
};

struct EvaluateCommand {
  Query query{};
  bool json = false;
};

struct InfoCommand {
  std::filesystem::path model{};
  bool json = false;
};

void run(const FitCommand& command, const Console& console);
void run(const PredictCommand& command, const Console& console);
void run(const EvaluateCommand& command, const Console& console);
void run(const InfoCommand& command, const Console& console);

}  // namespace dubito
