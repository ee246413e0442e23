#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "core/system/stop_request.h"
#include "inference/chains/draw_table.h"
#include "inference/checkpoints/checkpoint_store.h"

namespace dubito {

/// All that a fit has done so far: its pilots, its chains' records and their draws. Given a folder,
/// it starts from a checkpoint if asked, and writes one whenever that is due.
///
/// Chains never wait for each other. When a checkpoint falls due, each running chain hands in its
/// record after its next step, and the last to do so writes the file.
class Journal {
 public:
  /// Throws InputError if the disk has no room for the draws. Both arguments must outlive it.
  Journal(const Plan& plan, Reporter& reporter);

  [[nodiscard]] bool on_disk() const { return store_.has_value(); }
  [[nodiscard]] Index steps_done() const { return now_.steps_done(); }
  [[nodiscard]] const ChainRecord& record(Index chain) const { return now_.chains[chain]; }
  [[nodiscard]] Data draws() const { return table_->tensors(); }

  /// The next pilot's loss: as it was before the fit was broken off, or else from `run`.
  double pilot(const std::function<double()>& run);

  [[nodiscard]] Index retries() const { return now_.retries; }

  /// Forgets the chains, which are to start again at lower rates.
  void retry();

  // Threads may call these five for different chains.

  /// Where the chain had got to.
  ChainRecord begin(Index chain);
  void store(Index chain, ChainRecord& record, std::span<const std::byte> draw);
  [[nodiscard]] bool wants(Index chain, Clock::time_point now) const;
  void hand_in(Index chain, ChainRecord record);

  /// Without waiting for any chain to hand in.
  void write_now();

  /// Every chain has ended. Unless that was quick, what follows must not be able to lose it.
  void end_chains();

  // The three ways for a fit to end.
  void finish();
  void break_off();
  void diverge() const;

 private:
  void require_disk_room() const;
  void verify_draws();
  [[nodiscard]] Index row_of(Index chain, Index draw) const;
  [[nodiscard]] double seconds_run() const;
  void set_timer();
  bool write();

  const Plan& plan_;
  const Checkpoints& options_;
  Reporter& reporter_;
  const Clock::time_point started_ = Clock::now();
  std::optional<CheckpointStore> store_;
  std::optional<DrawTable> table_;
  std::size_t pilots_used_ = 0;

  std::mutex mutex_;
  Checkpoint now_;                               ///< Its seconds are those of earlier runs.
  std::map<Index, Clock::time_point> running_;   ///< When each began.
  std::vector<Clock::time_point> handed_in_at_;  ///< Each is changed only by its chain's thread.
  std::atomic<Clock::time_point> due_ = Clock::time_point::max();
  bool changed_ = false;  ///< Since the last checkpoint.
  bool failing_ = false;  ///< The last checkpoint could not be written, and the user knows.
};

}  // namespace dubito
