#include "inference/checkpoints/journal.h"

#include <algorithm>

#include "core/fail.h"
#include "core/hash.h"
#include "core/system/resources.h"
#include "core/text.h"
#include "inference/chains/footprint.h"

namespace dubito {

Journal::Journal(const Plan& plan, Reporter& reporter)
    : plan_(plan),
      options_(plan.request.options.checkpoints),
      reporter_(reporter),
      now_{.steps_to_do = plan.recipe.steps * plan.recipe.chains,
           .chains = std::vector<ChainRecord>(plan.recipe.chains)},
      handed_in_at_(plan.recipe.chains) {
  const Index rows = plan.recipe.chains * std::ssize(plan.recipe.kept);
  if (options_.folder.empty()) {
    if (options_.resume) fail("resume is set, but no folder of checkpoints is named.");
    table_.emplace(plan, rows);
    return;
  }
  if (!(options_.seconds >= 0)) {
    fail("the time between checkpoints is {} seconds, but must be 0 or more.", options_.seconds);
  }
  store_.emplace(plan, reporter);
  if (std::optional<Checkpoint> resumed = store_->take_resumed()) now_ = std::move(*resumed);
  require_disk_room();
  table_.emplace(plan, rows, store_->draws_file());
  verify_draws();
  set_timer();
}

// A caller that keeps the checkpoint is about to save a copy of the draws, most likely beside it.
void Journal::require_disk_room() const {
  const double draws = draw_bytes(plan_);
  const int copies = (store_->has_checkpoint() ? 0 : 1) + (options_.keep ? 1 : 0);
  require_disk(store_->folder(), copies * draws, draws,
               copies == 2 ? "the draws and the model" : "the draws",
               "Make room, or lower keep or chains.");
}

void Journal::verify_draws() {
  const Recipe& recipe = plan_.recipe;
  now_.chains.resize(recipe.chains);
  Index damaged = 0;
  for (Index chain = 0; chain < recipe.chains; ++chain) {
    ChainRecord& record = now_.chains[chain];
    std::uint64_t hash = 0;
    for (Index draw = 0; draw < std::min(record.draws, std::ssize(recipe.kept)); ++draw) {
      hash = hash_bytes(table_->load(row_of(chain, draw)), hash);
    }
    if (hash == record.draws_hash) continue;
    record = {};
    ++damaged;
  }
  if (damaged == 0) return;
  reporter_.warn(fmt::format("{} is damaged, so {} of {} must start again.",
                             printable(store_->draws_file().string()), damaged,
                             counted(recipe.chains, "chain")));
}

double Journal::pilot(const std::function<double()>& run) {
  if (pilots_used_ == now_.pilots.size()) {
    now_.pilots.push_back(run());
    changed_ = true;
    if (Clock::now() >= due_.load()) write();
  }
  return now_.pilots[pilots_used_++];
}

void Journal::retry() {
  ++now_.retries;
  std::ranges::fill(now_.chains, ChainRecord());
  running_.clear();
  changed_ = true;
  // The last checkpoint speaks of draws that are about to be overwritten.
  if (store_ && store_->has_checkpoint()) write();
}

ChainRecord Journal::begin(Index chain) {
  const std::lock_guard lock(mutex_);
  running_[chain] = Clock::now();
  return now_.chains[chain];
}

void Journal::store(Index chain, ChainRecord& record, std::span<const std::byte> draw) {
  table_->store(draw, row_of(chain, record.draws));
  ++record.draws;
  if (store_) record.draws_hash = hash_bytes(draw, record.draws_hash);
}

bool Journal::wants(Index chain, Clock::time_point now) const {
  const Clock::time_point due = due_;
  return now >= due && handed_in_at_[chain] < due;
}

void Journal::hand_in(Index chain, ChainRecord record) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (record.ended != 0) running_.erase(chain);
  now_.chains[chain] = std::move(record);
  handed_in_at_[chain] = now;
  changed_ = true;
  // Among many short chains one has always just begun, and to wait for it would be to wait for
  // ever.
  const auto is_awaited = [&](const auto& other) {
    return other.second < due_.load() && wants(other.first, now);
  };
  if (now >= due_.load() && std::ranges::none_of(running_, is_awaited)) write();
}

void Journal::write_now() {
  const std::lock_guard lock(mutex_);
  if (store_) write();
}

void Journal::end_chains() {
  constexpr double quick = 5;
  if (store_ && (store_->has_checkpoint() || seconds_run() > quick)) write();
}

void Journal::finish() {
  if (!store_) return;
  if (options_.keep && store_->has_checkpoint()) {
    store_->mark_returned();
  } else {
    store_->remove_own();
  }
  store_->remove_outdone(now_);
}

void Journal::break_off() {
  if (!store_) return;
  failing_ = false;  // This failure is worth telling again.
  if (!write() || !store_->has_checkpoint()) return;
  reporter_.note(fmt::format("Saved a checkpoint, {}, in {}.", now_.progress(),
                             printable(store_->folder().string())));
}

void Journal::diverge() const {
  if (store_) store_->remove_own();
}

Index Journal::row_of(Index chain, Index draw) const {
  return chain * std::ssize(plan_.recipe.kept) + draw;
}

double Journal::seconds_run() const {
  return std::chrono::duration<double>(Clock::now() - started_).count();
}

void Journal::set_timer() {
  constexpr double never = 1e9;
  const std::chrono::duration<double> wait(std::min(options_.seconds, never));
  due_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

/// Returns whether the disk is now up to date. A fit can go on without that.
bool Journal::write() {
  try {
    if (changed_) {
      Checkpoint checkpoint = now_;
      checkpoint.seconds += seconds_run();
      table_->sync();
      store_->write(std::move(checkpoint));
    }
    changed_ = failing_ = false;
  } catch (const InputError& error) {
    if (!std::exchange(failing_, true)) {
      reporter_.warn(fmt::format("{} {}", printable(error.what()),
                                 store_->has_checkpoint() ? "The earlier checkpoint stands."
                                                          : "The fit has no checkpoint."));
    }
  }
  set_timer();
  return !failing_;
}

}  // namespace dubito
