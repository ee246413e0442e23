#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/console.h"
#include "app/imported/import_options.h"
#include "data/shifts.h"
#include "dubito/fit.h"
#include "dubito/nn.h"
#include "encoding/learn/target.h"
#include "inference/precision.h"
#include "ops/families/augment.h"
#include "predictive/output_columns.h"
#include "readers/arrays/npz.h"
#include "readers/images/images.h"
#include "readers/text/table_options.h"

/// The commands of the program, as functions of plain options. docs/command-line.md is their
/// reference. Each throws InputError, InferenceError or Cancelled.
namespace dubito {

/// A table ("-" for standard input), an .npz file, a folder of images or one picture.
struct DataSource {
  std::filesystem::path path{};
  std::optional<Part> part{};  ///< By default train to fit, and test otherwise.
  TableOptions table{};

  // Data that is in memory already. The path is then only its name.
  std::shared_ptr<const Table> cells{};
  std::shared_ptr<const Arrays> arrays{};
  std::shared_ptr<const Table> annotations{};  ///< Beside arrays: the columns that roles name.

  std::string weight{};  ///< The column that weighs each row's scores; empty for none.
};

/// Columns that say something about their rows. Each is a name, else a position from 1, or empty.
struct ColumnRoles {
  std::string weight{};
  std::string group{};     ///< Rows with one value belong together.
  std::string time{};      ///< The order of rows, where the future is to be predicted.
  std::string exposure{};  ///< The mean is proportional to it.
  std::string censored{};  ///< 1 where the true target is at least the recorded one.

  bool operator==(const ColumnRoles&) const = default;
};

/// What is left unset is chosen to suit the data.
struct FitCommand {
  DataSource data{};
  std::filesystem::path output{};
  std::vector<std::string> targets{};  ///< As TargetOptions::columns.
  std::optional<Task> task{};
  std::optional<std::string> network{};
  std::string likelihood = "auto";
  std::string method = Method().name();
  std::map<std::string, double> method_options{};
  std::map<std::string, std::string> method_choices{};
  FitOptions
      options{};  ///< With no folder of checkpoints named, `run` takes one beside the output.
  std::optional<double> holdout{};  ///< The fraction of rows to set aside, score and calibrate on.
  bool by_class = false;            ///< As CalibrateCommand's.
  Shape image_size{};  ///< [height, width] for a folder of pictures, or empty to suit them.
  ImportOptions import{};
  ColumnRoles roles{};
  std::optional<std::vector<Augmentation>> augmentations{};
  bool as_published =
      false;  ///< The method's own posterior, neither calibrated nor wary of limits.
  std::filesystem::path from{};        ///< A model to start from.
  std::optional<Posterior> earlier{};  ///< That model, or one that is in memory.
};

/// What predict, evaluate and calibrate share.
struct Query {
  std::filesystem::path model{};
  DataSource data{};
  DrawOptions draws{};
  double level = 0.9;  ///< Of intervals and conformal sets.
};

struct PredictCommand {
  Query query{};
  std::filesystem::path output{};  ///< Empty or "-" for the console.
  std::filesystem::path save_draws{};
  std::vector<std::string> copied{};  ///< Columns of a table to copy to the output.
  TailColumns tails{};
  bool explain = false;
  std::filesystem::path
      maps{};  ///< A folder for pictures. With it, only `output` asks for a table.
};

/// What evaluate and compare try on a model, besides its test rows as they are.
struct RobustnessChecks {
  std::vector<Shift> shifts{};
  std::filesystem::path ood{};  ///< Data of another distribution; empty for none.
};

struct EvaluateCommand {
  Query query{};
  bool json = false;
  Index bins = 15;
  RobustnessChecks stress{};
  std::filesystem::path report{};
};

struct CalibrateCommand {
  Query query{};
  std::filesystem::path output{};
  bool by_class = false;  ///< Classes too rare for a threshold are in every set.
};

/// Each path but the report's is of an .npy file.
struct ScoreCommand {
  std::filesystem::path draws{};
  std::filesystem::path labels{};
  Task task = Task::classification;
  bool logits = false;
  bool json = false;
  Index bins = 15;
  double level = 0.9;
  std::filesystem::path ood{};
  std::filesystem::path report{};
  int threads = 0;
};

struct CompareCommand {
  FitCommand fit{};  ///< What every fit shares. Its output is the folder, and its method is unused.
  std::vector<std::string> methods{};

  // At most one of these three.
  std::filesystem::path test{};
  std::filesystem::path splits{};
  std::optional<Index> folds{};

  Index repeats = 1;
  std::optional<Index> test_rows{};  ///< Score only the first so many.
  std::optional<Index> draws{};
  double level = 0.9;
  Index bins = 15;
  RobustnessChecks stress{};
};

struct MonitorCommand {
  Query query{};
  bool json = false;
  std::filesystem::path report{};
};

struct SuggestCommand {
  Query query{};
  Index rows = 20;
  std::filesystem::path output{};     ///< Empty or "-" for the console.
  std::vector<std::string> copied{};  ///< Columns of a table to copy to the output.
};

struct InfoCommand {
  std::filesystem::path model{};
  bool json = false;
  int threads = 0;  ///< Every command takes it, though this one needs just one.
};

void run(const FitCommand& command, const Console& console);
void run(const PredictCommand& command, const Console& console);
void run(const EvaluateCommand& command, const Console& console);
void run(const CalibrateCommand& command, const Console& console);
void run(const ScoreCommand& command, const Console& console);
void run(const CompareCommand& command, const Console& console);
void run(const MonitorCommand& command, const Console& console);
void run(const SuggestCommand& command, const Console& console);
void run(const InfoCommand& command, const Console& console);

}  // namespace dubito
