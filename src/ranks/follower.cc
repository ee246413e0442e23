#include "ranks/follower.h"

#include <utility>

#include "core/system/threads.h"

namespace dubito {

Follower::Follower(Ranks& ranks, std::function<bool()> signalled)
    : ranks_(ranks), signalled_(std::move(signalled)) {
  send_mail(ranks_, 0, {.subject = Subject::hello, .letter = Letter().add("cores", threads(0))});
  listener_ = std::thread([this] { listen(); });
}

Follower::~Follower() {
  listener_.join();
  send_mail(ranks_, 0, {Subject::gone});
}

void Follower::declare(const std::string& value) {
  send_mail(ranks_, 0, {.subject = Subject::declaration, .letter = Letter().add("value", value)});
}

void Follower::serve(const Work& work) {
  while (const std::optional<Mail> round = take(Subject::round)) {
    const auto workers = static_cast<int>(round->letter.count("workers"));
    const auto threads = static_cast<int>(round->letter.count("threads"));
    parallel_for(workers, workers, [&](Index /*place*/, int /*worker*/) {
      while (const std::optional<Mail> order = take(Subject::errand)) {
        Mail reply{Subject::done, order->errand};
        try {
          work(order->errand, order->letter, threads);
        } catch (...) {
          reply.letter = failure_letter(std::current_exception());
        }
        send_mail(ranks_, 0, std::move(reply));
      }
    });
  }
}

void Follower::give_up(const std::exception_ptr& failure) {
  report_signal();  // Which also surfaces as a failed read.
  send_mail(ranks_, 0, {.subject = Subject::failed, .letter = failure_letter(failure)});
}

void Follower::tell(Index errand, Letter news) {
  send_mail(ranks_, 0, {Subject::news, errand, std::move(news)});
}

bool Follower::take_nudge(Index errand) {
  const std::lock_guard lock(mutex_);
  return nudged_.erase(errand) > 0;
}

void Follower::listen() {
  while (!dismissed_) {
    report_signal();
    std::optional<Mail> mail = receive_mail(ranks_);
    if (!mail) continue;
    const std::lock_guard lock(mutex_);
    if (mail->subject == Subject::nudge) {
      nudged_.insert(mail->errand);
    } else if (mail->subject == Subject::halt) {
      halt_.request();
    } else {
      if (mail->subject == Subject::round) halt_.withdraw();
      dismissed_ = mail->subject == Subject::dismiss;
      orders_.push_back(std::move(*mail));
      changed_.notify_all();
    }
  }
}

void Follower::report_signal() {
  if (signalled_() && !signal_reported_.exchange(true)) {
    send_mail(ranks_, 0, {Subject::interrupted});
  }
}

std::optional<Mail> Follower::take(Subject subject) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !orders_.empty(); });
  if (orders_.front().subject != subject) return std::nullopt;
  Mail order = std::move(orders_.front());
  orders_.pop_front();
  return order;
}

}  // namespace dubito
