#include "app/compare/folder.h"

#include <sys/file.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "app/paths.h"
#include "core/fail.h"
#include "core/text.h"

namespace dubito {

// NOLINTBEGIN(readability-identifier-naming)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Score, key, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CurvePoint, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReliabilityBin, rows, confidence, accuracy, weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Subgroup, index, rows, weight, effective_rows, prediction,
                                   actual, coverage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OperatingPoint, threshold, flagged, precision, recall,
                                   false_positive_rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PredictedRow, actual, mean, lower, upper)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageCase, row, label, prediction, confidence, entropy, shape,
                                   pixels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Assessment, rows, scores, targets, risk, reliability,
                                   most_certain, least_certain, coverage, predicted, class_counts,
                                   target_means, classes, tenths, thresholds, mean_weight,
                                   efficiency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShiftedScores, shift, severity, scores)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Histogram, site, lowest, highest, shares)
// NOLINTEND(readability-identifier-naming)

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// Records are CBOR, which unlike JSON keeps NaN, infinities and text that is not UTF-8.

std::string bytes_of(const Json& record) {
  std::string bytes;
  Json::to_cbor(record, bytes);
  return bytes;
}

void write_record(const fs::path& path, const Json& record) { write_file(path, bytes_of(record)); }

/// Throws Json::exception if it is absent or damaged.
Json read_record(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return Json::from_cbor(file);
}

Json record_of(const Trial& trial) {
  return {{"seconds", *trial.seconds},
          {"warnings", trial.warnings},
          {"clean", trial.clean},
          {"shifted", trial.shifted},
          {"weights", trial.weights}};
}

Trial trial_in(const Json& record) {
  Trial trial{.seconds = record.at("seconds").get<double>()};
  record.at("warnings").get_to(trial.warnings);
  record.at("clean").get_to(trial.clean);
  record.at("shifted").get_to(trial.shifted);
  record.at("weights").get_to(trial.weights);
  return trial;
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("cannot make the folder {}: {}.", printable(path.string()), error.message());
}

std::vector<fs::path> files_starting(const fs::path& folder, std::string_view prefix) {
  std::error_code absent;
  std::vector<fs::path> files(fs::directory_iterator(folder, absent), {});
  std::erase_if(
      files, [&](const fs::path& file) { return !file.filename().string().starts_with(prefix); });
  return files;
}

}  // namespace

std::string packed_trial(const Trial& trial) { return bytes_of(record_of(trial)); }

Trial unpacked_trial(const std::string& bytes) { return trial_in(Json::from_cbor(bytes)); }

CompareFolder::CompareFolder(fs::path path, const Settings& fitting) : path_(std::move(path)) {
  std::error_code absent;
  const fs::path settings = path_ / "state" / "settings.cbor";
  for (const char* name : {"results.csv", "associations.csv", "report.html", "figures", "models"}) {
    if (fs::exists(settings, absent) || !fs::exists(path_ / name, absent)) continue;
    fail("{} is not from an earlier comparison, and would be overwritten. Choose another folder.",
         printable((path_ / name).string()));
  }
  make_folder(path_ / "state");
  // Where the file system has no locks, it is left to the user.
  lock_.reset(std::fopen((path_ / "state" / "lock").c_str(), "we"));
  if (lock_ && flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("another comparison is running in {}. Stop it, or choose another folder.",
         printable(path_.string()));
  }
  agree(settings, "", fitting);
  for (const char* name : {"state", "models", "figures"}) {
    make_folder(path_ / name);
    for (const fs::path& unfinished : files_starting(path_ / name, ".dubito-")) {
      fs::remove(unfinished, absent);
    }
  }
}

void CompareFolder::require_same(const std::string& fit_name, const Settings& method) const {
  agree(path_ / "state" / (fit_name + ".cbor"), fit_name + "-repeat", method);
}

// A fit counts while its record lasts, since trials outlive a model that was deleted for room.
void CompareFolder::agree(const fs::path& file, std::string_view prefix,
                          const Settings& settings) const {
  const auto is_fit = [](const fs::path& record) {
    return record.stem().extension() == ".seconds";
  };
  if (std::ranges::none_of(files_starting(path_ / "state", prefix), is_fit)) {
    return write_record(file, settings);
  }
  Settings earlier;
  try {
    read_record(file).get_to(earlier);
  } catch (const Json::exception&) {
    fail("{} is damaged or gone, so the comparison cannot go on. Choose another folder.",
         printable(file.string()));
  }
  Settings all = settings;
  all.insert(earlier.begin(), earlier.end());
  for (const auto& [name, value] : all) {
    if (settings.contains(name) && earlier.contains(name) && earlier.at(name) == value) continue;
    fail(
        "{} holds fits that differ from these in {}. Repeat that run's command to go on with it, "
        "or choose another folder.",
        printable(path_.string()), name);
  }
}

std::optional<TimedFit> CompareFolder::find_fit(const std::string& name) const {
  try {
    const double seconds = read_record(path_ / "state" / (name + ".seconds.cbor"));
    return TimedFit{Posterior::load(path_ / "models" / (name + ".dubito")), seconds};
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void CompareFolder::save_fit(const std::string& name, const TimedFit& fit) const {
  write_record(path_ / "state" / (name + ".seconds.cbor"), fit.seconds);
  fit.posterior.save(path_ / "models" / (name + ".dubito"));
}

std::optional<Trial> CompareFolder::find_trial(const std::string& name,
                                               const Settings& scoring) const {
  try {
    const Json record = read_record(path_ / "state" / (name + ".trial.cbor"));
    if (record.at("scoring").get<Settings>() != scoring) return std::nullopt;
    return trial_in(record);
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void CompareFolder::save_trial(const std::string& name, const Settings& scoring,
                               const Trial& trial) const {
  Json record = record_of(trial);
  record["scoring"] = scoring;
  write_record(path_ / "state" / (name + ".trial.cbor"), record);
}

}  // namespace dubito
