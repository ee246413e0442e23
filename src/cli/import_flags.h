#pragma once

#include "cli/flags.h"
#include "core/text.h"

namespace dubito {

inline void declare_import(Flags& flags, ImportOptions& options) {
  const auto grouped = [](CLI::Option* option) { option->group("With --net FILE.onnx"); };
  const auto numbers = [&](const std::string& flag, std::vector<double>& field, const char* help) {
    grouped(flags.option(flag, "X,...", help, [&field, flag](const std::string& value) {
      for (const std::string& word : split(value, ',')) field.push_back(number_value(flag, word));
    }));
  };
  grouped(flags.choice<InputScaling>(
      "--input-scaling", "WORD", options.input_scaling,
      "none, unit (divide by 255) or standard [pictures and bytes: unit; else none]"));
  numbers("--input-mean", options.input_mean, "Then subtract this, by channel or column [0]");
  numbers("--input-std", options.input_std, "Then divide by this [1]");
  numbers("--target-mean", options.target_mean, "The target is output * std + mean [0]");
  numbers("--target-std", options.target_std, "See --target-mean [1]");
  grouped(
      flags.option("--classes", "A,B", "The class of each output [sorted, or 0, 1, ...]",
                   [&options](const std::string& value) { options.classes = split(value, ','); }));
  grouped(flags.toggle("--new-head", options.new_head,
                       "Learn a new last layer on its features [if its own does not suit]"));
  grouped(
      flags.option("--random-layers", "WORD",
                   "all, last or a count; the others run once a row [all; new head or large: last]",
                   [&options](const std::string& value) {
                     options.random_layers = random_layers_named("--random-layers", value);
                   }));
  grouped(flags.count("--adapters", options.adapters,
                      "Give each other layer a random change of this rank"));
  grouped(flags.text("--net-output", "NAME", options.output,
                     "Which of its outputs to use [logits, or the first]"));
  grouped(flags.number(
      "--crop", options.crop,
      "Keep this share of a picture's shorter side; 0 stretches [photographs: 0.875]"));
  grouped(flags.option("--prior-width", "X",
                       "Of the prior around each weight, against its layer's size [0.3]",
                       [&options](const std::string& value) {
                         options.prior_width = number_value("--prior-width", value);
                       }));
}

}  // namespace dubito
