#include "inference/checkpoints/checkpoint.h"

#include <tuple>

#include "inference/checkpoints/state_transfer.h"
#include "storage/safetensors.h"

namespace dubito {
namespace {

/// Raise the number whenever an algorithm's state changes its meaning.
constexpr std::string_view format = "dubito checkpoint 1";
constexpr std::string_view fact_prefix = "fit/";

void transfer(const StateTransfer& file, Checkpoint& checkpoint) {
  constexpr Index most_chains = 1'000'000;
  Index chains = std::ssize(checkpoint.chains);
  file.numbers("fit", checkpoint.seconds, checkpoint.retries, checkpoint.steps_to_do, chains);
  file.list("pilots", checkpoint.pilots);
  if (chains < 1 || chains > most_chains) fail("it has {} chains.", chains);
  checkpoint.chains.resize(chains);
  for (Index i = 0; i < chains; ++i) {
    ChainRecord& chain = checkpoint.chains[i];
    const std::string name = fmt::format("chain{}", i);
    file.numbers(name, chain.steps, chain.ended, chain.draws, chain.draws_hash);
    file.nested(name, chain.state);
  }
}

}  // namespace

Index Checkpoint::steps_done() const {
  Index done = 0;
  for (const ChainRecord& chain : chains) done += chain.steps;
  return done;
}

bool Checkpoint::has_reached(const Checkpoint& other) const {
  const auto place = [](const Checkpoint& checkpoint) {
    return std::tuple(checkpoint.pilots.size(), checkpoint.retries, checkpoint.steps_done());
  };
  return place(*this) >= place(other);
}

std::string Checkpoint::progress() const {
  return fmt::format("{}% done", steps_to_do > 0 ? 100 * steps_done() / steps_to_do : 100);
}

void write_checkpoint(const std::filesystem::path& path, Checkpoint checkpoint) {
  TensorFile file;
  transfer(StateTransfer::into(file.tensors), checkpoint);
  file.metadata = {{"format", std::string(format)}, {"platform", checkpoint.platform}};
  for (const auto& [name, value] : checkpoint.facts) {
    file.metadata[std::string(fact_prefix) + name] = value;
  }
  write_safetensors(path, file);
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  TensorFile file = read_safetensors(path);
  try {
    if (file.metadata["format"] != format || !file.metadata.contains("checksum")) {
      fail("it is not a checkpoint of this version of dubito.");
    }
    Checkpoint checkpoint{.platform = file.metadata["platform"]};
    for (const auto& [key, value] : file.metadata) {
      if (key.starts_with(fact_prefix)) checkpoint.facts[key.substr(fact_prefix.size())] = value;
    }
    transfer(StateTransfer::out_of(file.tensors), checkpoint);
    return checkpoint;
  } catch (const InputError& error) {
    fail("cannot read {}: {}", path.string(), error.what());
  }
}

}  // namespace dubito
