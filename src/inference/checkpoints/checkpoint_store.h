#pragma once

#include <optional>
#include <vector>

#include "inference/chains/reporter.h"
#include "inference/checkpoints/checkpoint.h"
#include "inference/checkpoints/checkpoint_folder.h"

namespace dubito {

/// One fit's place in a folder of checkpoints: which of them it resumes, and which it replaces.
class CheckpointStore {
 public:
  /// Throws InputError if the fit is to resume, and the folder holds checkpoints but none of its
  /// own. The plan and the reporter must outlive it.
  CheckpointStore(const Plan& plan, Reporter& reporter);

  /// The checkpoint to go on from, the first time that it is asked for.
  std::optional<Checkpoint> take_resumed() { return std::exchange(resumed_, {}); }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }
  [[nodiscard]] std::filesystem::path draws_file() const { return folder_.draws_file(number_); }
  [[nodiscard]] bool has_checkpoint() const { return has_checkpoint_; }

  /// Fills in the checkpoint's facts, and writes it in place of the fit's last.
  void write(Checkpoint checkpoint);

  /// Removes the checkpoints that `checkpoint` leaves no reason to keep: those of the same fit that
  /// it has caught up with, and those of other fits that had barely begun.
  void remove_outdone(const Checkpoint& checkpoint);

  void remove_own() const { folder_.remove(number_); }
  void mark_returned() const { folder_.mark_returned(number_); }

 private:
  struct Found {
    Index number = 0;
    Checkpoint checkpoint;
  };

  /// A quick fit never needs them, and hashing its data takes time.
  const FitFacts& facts();

  void resume(const std::vector<std::string>& faults);
  void tell_of(const Checkpoint& other);

  const Plan& plan_;
  Reporter& reporter_;
  CheckpointFolder folder_;
  FitFacts facts_;
  std::vector<Found> others_;
  std::optional<Checkpoint> resumed_;
  Index number_ = 1;
  bool has_checkpoint_ = false;
};

}  // namespace dubito
