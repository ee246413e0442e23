#include "ranks/lead.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/fail.h"
#include "core/system/threads.h"

namespace dubito {
namespace {

/// By default, mpirun kills its ranks one second after it has asked them to stop.
constexpr std::chrono::milliseconds salvage_after(300);

bool is_cancellation(const std::exception_ptr& failure) {
  return failure_payload(failure).has("cancelled");
}

}  // namespace

Lead::Lead(Ranks& ranks, std::function<bool()> signalled)
    : ranks_(ranks), signalled_(std::move(signalled)), members_(ranks.size()) {
  members_[0].cores = own_cores(ranks);
  listener_ = std::thread([this] { listen(); });
}

Lead::~Lead() {
  tell_all(MessageKind::dismiss);
  listener_.join();
}

void Lead::require_same(const std::string& value,
                        const std::function<std::string(const std::string&)>& complaint) {
  std::unique_lock lock(mutex_);
  for (int rank = 1; rank < size(); ++rank) {
    Member& member = members_[rank];
    changed_.wait(lock,
                  [&] { return !member.declarations.empty() || member.failure || interrupted(); });
    throw_if_interrupted();
    if (member.declarations.empty()) std::rethrow_exception(member.failure);
    const std::string declared = std::move(member.declarations.front());
    member.declarations.pop_front();
    if (declared != value) fail("rank {} {}", rank, complaint(declared));
  }
}

void Lead::require_same_input(const std::string& digest) {
  require_same(digest, [](const std::string& /*theirs*/) {
    return "has read other data than rank 0. Give every rank the same copy of each input file.";
  });
}

void Lead::share(const WorkItems& items) {
  throw_if_interrupted();
  std::unique_lock lock(mutex_);
  std::vector<int> threads;
  for (const Member& member : members_) {
    if (member.failure) std::rethrow_exception(member.failure);
    threads.push_back(items.threads > 0 ? items.threads : member.cores);
  }
  if (items.count == 1) threads[0] = thread_count(items.threads);  // The other ranks rest.
  round_.emplace(Round{items});
  const std::vector<std::vector<Index>> hands = deal(threads);
  const auto threads_each = [&](int rank) { return hands[rank].size() == 1 ? threads[rank] : 1; };
  for (int rank = 1; rank < size(); ++rank) {
    Payload terms;
    terms.add("workers", std::ssize(hands[rank])).add("threads", threads_each(rank));
    send_envelope(ranks_, rank, {.kind = MessageKind::round, .payload = terms});
    for (const Index item : hands[rank]) assign(rank, item);
  }

  lock.unlock();
  parallel_for(std::ssize(hands[0]), threads[0],
               [&](Index place, int /*worker*/) { work(hands[0][place], threads_each(0)); });
  lock.lock();
  changed_.wait(lock, [&] {
    return std::ranges::all_of(members_, [](const Member& member) { return member.items == 0; });
  });
  const std::map<Index, std::exception_ptr> failures = std::move(round_->failures);
  round_.reset();
  if (!failures.empty()) std::rethrow_exception(failures.begin()->second);
  throw_if_interrupted();
}

/// The first item of each thread. Every rank has one before any has two.
std::vector<std::vector<Index>> Lead::deal(const std::vector<int>& threads) {
  std::vector<std::vector<Index>> hands(size());
  for (int held = 0; held < std::ranges::max(threads); ++held) {
    for (int rank = 0; rank < size() && has_more(); ++rank) {
      if (held < threads[rank]) hands[rank].push_back(round_->next++);
    }
  }
  return hands;
}

/// From this item on, until none is left.
void Lead::work(Index item, int threads) {
  while (true) {
    std::exception_ptr failure;
    try {
      round_->items.run(item, threads);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    note_failure(item, failure);
    if (!has_more()) return;
    item = round_->next++;
  }
}

void Lead::listen() {
  for (int present = size() - 1; present > 0;) {
    const std::optional<Envelope> envelope = receive_envelope(ranks_);
    const std::lock_guard lock(mutex_);
    if (envelope) read(*envelope);
    if (envelope && envelope->kind == MessageKind::gone) --present;
    if (round_) watch_for_stop();
    changed_.notify_all();
  }
}

void Lead::read(const Envelope& envelope) {
  Member& member = members_[envelope.from];
  switch (envelope.kind) {
    case MessageKind::hello:
      member.cores = static_cast<int>(envelope.payload.count("cores"));
      return;
    case MessageKind::declaration:
      return member.declarations.push_back(envelope.payload.text("value"));
    case MessageKind::update:
      return on_update(envelope);
    case MessageKind::done:
      --member.items;
      note_failure(envelope.item, failure_in(envelope));
      if (has_more()) assign(envelope.from, round_->next++);
      return;
    case MessageKind::interrupted:
      if (interrupted_rank_ == 0) interrupted_rank_ = envelope.from;
      return;
    case MessageKind::failed:
      member.failure = failure_in(envelope);
      if (std::exchange(member.items, 0) > 0) note_failure(round_->items.count, member.failure);
      return;
    default:
      return;
  }
}

void Lead::on_update(const Envelope& envelope) try {
  // Once an update has been lost, what follows would build on a gap.
  if (round_->failures.contains(envelope.item)) return;
  if (round_->items.on_update(envelope.item, envelope.payload)) {
    send_envelope(ranks_, envelope.from, {.kind = MessageKind::nudge, .item = envelope.item});
  }
} catch (...) {
  note_failure(envelope.item, std::current_exception());
}

void Lead::assign(int rank, Index item) try {
  send_envelope(ranks_, rank, {MessageKind::item, item, round_->items.request(item)});
  ++members_[rank].items;
} catch (...) {
  note_failure(item, std::current_exception());
}

void Lead::note_failure(Index item, const std::exception_ptr& failure) {
  // An item that only obeyed the halt must not hide its cause.
  if (!failure || (round_->items.halt.requested() && is_cancellation(failure))) return;
  round_->failures.emplace(item, failure);
  round_->items.halt.request();
}

void Lead::watch_for_stop() {
  StopRequest& halt = round_->items.halt;
  if (interrupted()) halt.request();
  if (halt.requested() && !std::exchange(round_->halted, true)) tell_all(MessageKind::halt);
  if (interrupted() && halt.requested_for(salvage_after) &&
      !std::exchange(round_->salvaged, true)) {
    round_->items.salvage();
  }
}

bool Lead::has_more() const {
  return round_->next < round_->items.count && !round_->items.halt.requested();
}

void Lead::tell_all(MessageKind kind) {
  for (int rank = 1; rank < size(); ++rank) send_envelope(ranks_, rank, {kind});
}

void Lead::throw_if_interrupted() const {
  if (interrupted()) throw Cancelled("interrupted.");
}

void run_items(const WorkItems& items, Lead* lead) {
  if (lead != nullptr) return lead->share(items);
  const int threads = thread_count(items.threads);
  parallel_for(items.count, threads, [&](Index item, int /*worker*/) {
    if (!items.halt.requested()) items.run(item, items.count == 1 ? threads : 1);
  });
}

}  // namespace dubito
