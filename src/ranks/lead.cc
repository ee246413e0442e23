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
  return failure_letter(failure).has("cancelled");
}

}  // namespace

Lead::Lead(Ranks& ranks, std::function<bool()> signalled)
    : ranks_(ranks), signalled_(std::move(signalled)), members_(ranks.size()) {
  members_[0].cores = own_cores(ranks);
  listener_ = std::thread([this] { listen(); });
}

Lead::~Lead() {
  tell_all(Subject::dismiss);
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

void Lead::share(const Errands& errands) {
  throw_if_interrupted();
  std::unique_lock lock(mutex_);
  std::vector<int> threads;
  for (const Member& member : members_) {
    if (member.failure) std::rethrow_exception(member.failure);
    threads.push_back(errands.threads > 0 ? errands.threads : member.cores);
  }
  if (errands.count == 1) threads[0] = thread_count(errands.threads);  // The other ranks rest.
  round_.emplace(Round{errands});
  const std::vector<std::vector<Index>> hands = deal(threads);
  const auto threads_each = [&](int rank) { return hands[rank].size() == 1 ? threads[rank] : 1; };
  for (int rank = 1; rank < size(); ++rank) {
    Letter terms;
    terms.add("workers", std::ssize(hands[rank])).add("threads", threads_each(rank));
    send_mail(ranks_, rank, {.subject = Subject::round, .letter = terms});
    for (const Index errand : hands[rank]) assign(rank, errand);
  }

  lock.unlock();
  parallel_for(std::ssize(hands[0]), threads[0],
               [&](Index place, int /*worker*/) { work(hands[0][place], threads_each(0)); });
  lock.lock();
  changed_.wait(lock, [&] {
    return std::ranges::all_of(members_, [](const Member& member) { return member.errands == 0; });
  });
  const std::map<Index, std::exception_ptr> failures = std::move(round_->failures);
  round_.reset();
  if (!failures.empty()) std::rethrow_exception(failures.begin()->second);
  throw_if_interrupted();
}

/// The first errand of each thread. Every rank has one before any has two.
std::vector<std::vector<Index>> Lead::deal(const std::vector<int>& threads) {
  std::vector<std::vector<Index>> hands(size());
  for (int held = 0; held < std::ranges::max(threads); ++held) {
    for (int rank = 0; rank < size() && has_more(); ++rank) {
      if (held < threads[rank]) hands[rank].push_back(round_->next++);
    }
  }
  return hands;
}

/// From this errand on, until none is left.
void Lead::work(Index errand, int threads) {
  while (true) {
    std::exception_ptr failure;
    try {
      round_->errands.run(errand, threads);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    note_failure(errand, failure);
    if (!has_more()) return;
    errand = round_->next++;
  }
}

void Lead::listen() {
  for (int present = size() - 1; present > 0;) {
    const std::optional<Mail> mail = receive_mail(ranks_);
    const std::lock_guard lock(mutex_);
    if (mail) read(*mail);
    if (mail && mail->subject == Subject::gone) --present;
    if (round_) watch_for_halt();
    changed_.notify_all();
  }
}

void Lead::read(const Mail& mail) {
  Member& member = members_[mail.from];
  switch (mail.subject) {
    case Subject::hello:
      member.cores = static_cast<int>(mail.letter.count("cores"));
      return;
    case Subject::declaration:
      return member.declarations.push_back(mail.letter.text("value"));
    case Subject::news:
      return hear(mail);
    case Subject::done:
      --member.errands;
      note_failure(mail.errand, failure_in(mail));
      if (has_more()) assign(mail.from, round_->next++);
      return;
    case Subject::interrupted:
      if (interrupted_rank_ == 0) interrupted_rank_ = mail.from;
      return;
    case Subject::failed:
      member.failure = failure_in(mail);
      if (std::exchange(member.errands, 0) > 0) note_failure(round_->errands.count, member.failure);
      return;
    default:
      return;
  }
}

void Lead::hear(const Mail& mail) try {
  // Once news has been lost, what follows would build on a gap.
  if (round_->failures.contains(mail.errand)) return;
  if (round_->errands.hear(mail.errand, mail.letter)) {
    send_mail(ranks_, mail.from, {.subject = Subject::nudge, .errand = mail.errand});
  }
} catch (...) {
  note_failure(mail.errand, std::current_exception());
}

void Lead::assign(int rank, Index errand) try {
  send_mail(ranks_, rank, {Subject::errand, errand, round_->errands.brief(errand)});
  ++members_[rank].errands;
} catch (...) {
  note_failure(errand, std::current_exception());
}

void Lead::note_failure(Index errand, const std::exception_ptr& failure) {
  // An errand that only obeyed the halt must not hide its cause.
  if (!failure || (round_->errands.halt.requested() && is_cancellation(failure))) return;
  round_->failures.emplace(errand, failure);
  round_->errands.halt.request();
}

void Lead::watch_for_halt() {
  Halt& halt = round_->errands.halt;
  if (interrupted()) halt.request();
  if (halt.requested() && !std::exchange(round_->halted, true)) tell_all(Subject::halt);
  if (interrupted() && halt.requested_for(salvage_after) &&
      !std::exchange(round_->salvaged, true)) {
    round_->errands.salvage();
  }
}

bool Lead::has_more() const {
  return round_->next < round_->errands.count && !round_->errands.halt.requested();
}

void Lead::tell_all(Subject subject) {
  for (int rank = 1; rank < size(); ++rank) send_mail(ranks_, rank, {subject});
}

void Lead::throw_if_interrupted() const {
  if (interrupted()) throw Cancelled("interrupted.");
}

void run_errands(const Errands& errands, Lead* lead) {
  if (lead != nullptr) return lead->share(errands);
  const int threads = thread_count(errands.threads);
  parallel_for(errands.count, threads, [&](Index errand, int /*worker*/) {
    if (!errands.halt.requested()) errands.run(errand, errands.count == 1 ? threads : 1);
  });
}

}  // namespace dubito
