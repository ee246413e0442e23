#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

#include "app/commands.h"
#include "support/outputs.h"

namespace dubito {

using Json = nlohmann::json;

/// Runs the commands on files in a scratch folder, with one model between them.
class Commands : public ::testing::Test {
 protected:
  /// Runs a command, and gives its results. Its warnings are left in warnings_.
  template <class Command>
  std::string output_of(const Command& command) {
    std::ostringstream out;
    std::ostringstream err;
    run(command, {.out = out, .err = err});
    warnings_ = err.str();
    return out.str();
  }

  FitCommand table_fit(const std::string& text, const std::string& target, Index steps = 120) {
    return {.data = {folder_.write("train.csv", text)},
            .output = model_,
            .targets = {target},
            .network = "gated:16",
            .options = {.steps = steps, .keep = 20, .batch = 32, .threads = 1}};
  }

  FitCommand image_fit(Index steps) {
    return {.data = {folder_.path()},
            .output = model_,
            .options = {.steps = steps, .batch = 16, .threads = 1}};
  }

  Query query(const std::string& text) { return query_at(folder_.write("new.csv", text)); }

  Query query_at(const std::filesystem::path& data) {
    return {.model = model_, .data = {data}, .draws = {.threads = 1}};
  }

  Table predict(const Query& query) { return parse_csv(output_of(PredictCommand{query})); }
  Json evaluate(const Query& query) { return Json::parse(output_of(EvaluateCommand{query, true})); }
  Json info() { return Json::parse(output_of(InfoCommand{model_, true})); }

  ScratchFolder folder_;
  std::filesystem::path model_ = folder_ / "m.dubito";
  std::string warnings_;
};

using SlowCommands = Commands;

}  // namespace dubito
