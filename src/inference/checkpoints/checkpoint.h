#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "dubito/tensor.h"
#include "inference/checkpoints/fit_facts.h"

namespace dubito {

/// A chain between two of its steps.
struct ChainRecord {
  Index steps = 0;  ///< All of the recipe's once it has ended, even if that was early.
  Index ended = 0;  ///< 1 or 0.
  Index draws = 0;  ///< Those that it has stored.
  std::uint64_t draws_hash = 0;
  Data state{};  ///< Empty if it has not begun. Once it has ended, only its readings.
};

/// How far a fit has come. Its draws are in a file of their own.
struct Checkpoint {
  FitFacts facts{};
  std::string platform{};
  double seconds = 0;  ///< Of work, over all its runs.

  // The rates follow from these two.
  std::vector<double> pilots{};  ///< The loss of each pilot of the rate search so far.
  Index retries = 0;             ///< How often the rates have been lowered since.

  Index steps_to_do = 0;  ///< Over all the chains.
  std::vector<ChainRecord> chains{};

  [[nodiscard]] Index steps_done() const;

  /// Whether it has all the work of an earlier checkpoint of the same fit.
  [[nodiscard]] bool has_reached(const Checkpoint& other) const;

  /// As "40% done".
  [[nodiscard]] std::string progress() const;
};

/// As a safetensors file with a checksum, whole or not at all.
void write_checkpoint(const std::filesystem::path& path, Checkpoint checkpoint);

/// Throws InputError if the file is damaged or of another kind.
Checkpoint read_checkpoint(const std::filesystem::path& path);

}  // namespace dubito
