#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/words.h"
#include "dubito/tensor.h"

namespace dubito {

/// What is done to the data's own numbers first: nothing, dividing by 255, or giving each column or
/// channel the mean 0 and the deviation 1 over the training rows.
enum class InputScaling { none, unit, standard };

inline WordTable<InputScaling> words_of(InputScaling /*any*/) {
  return {{"none", InputScaling::none},
          {"unit", InputScaling::unit},
          {"standard", InputScaling::standard}};
}

/// As a count of random layers.
inline constexpr Index every_layer = 0;

/// From "all", "last" or a count. Throws InputError, naming the option.
Index random_layers_named(std::string_view option, const std::string& word);

/// How a network from an ONNX file is used. A list has one number for each column, channel or
/// target, or one for them all.
struct ImportOptions {
  std::optional<InputScaling> input_scaling{};  ///< By default unit for images of bytes, else none.

  // The network then sees (x - mean) / std.
  std::vector<double> input_mean{};
  std::vector<double> input_std{};

  // A regression's target is output * std + mean.
  std::vector<double> target_mean{};
  std::vector<double> target_std{};

  std::vector<std::string> classes{};    ///< That of each output in turn.
  std::optional<Index> random_layers{};  ///< So many of the last.
  std::optional<double> prior_width{};   ///< As nn::Import's.
  Index adapters = 0;                    ///< Their rank.
  bool new_head = false;
  std::string output{};
  std::optional<double> crop{};  ///< As Encoding's.
  std::string tokenizer{};       ///< Likewise.
};

/// The flag and the value of each option that is set.
std::vector<std::pair<std::string, std::string>> given_flags(const ImportOptions& options);

/// Throws InputError for a value that suits no network.
void check_import_options(const ImportOptions& options);

}  // namespace dubito
