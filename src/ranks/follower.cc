#include "ranks/follower.h"

#include <utility>

#include "core/system/threads.h"

namespace dubito {

Follower::Follower(Ranks& ranks, std::function<bool()> signalled)
    : ranks_(ranks), signalled_(std::move(signalled)) {
  send_envelope(ranks_, 0,
                {.kind = MessageKind::hello, .payload = Payload().add("cores", threads(0))});
  listener_ = std::thread([this] { listen(); });
}

Follower::~Follower() {
  listener_.join();
  send_envelope(ranks_, 0, {MessageKind::gone});
}

void Follower::declare(const std::string& value) {
  send_envelope(ranks_, 0,
                {.kind = MessageKind::declaration, .payload = Payload().add("value", value)});
}

void Follower::serve(const Work& work) {
  while (const std::optional<Envelope> round = take(MessageKind::round)) {
    const auto workers = static_cast<int>(round->payload.count("workers"));
    const auto threads = static_cast<int>(round->payload.count("threads"));
    parallel_for(workers, workers, [&](Index /*place*/, int /*worker*/) {
      while (const std::optional<Envelope> order = take(MessageKind::item)) {
        Envelope reply{MessageKind::done, order->item};
        try {
          work(order->item, order->payload, threads);
        } catch (...) {
          reply.payload = failure_payload(std::current_exception());
        }
        send_envelope(ranks_, 0, std::move(reply));
      }
    });
  }
}

void Follower::give_up(const std::exception_ptr& failure) {
  report_signal();  // Which also surfaces as a failed read.
  send_envelope(ranks_, 0, {.kind = MessageKind::failed, .payload = failure_payload(failure)});
}

void Follower::tell(Index item, Payload update) {
  send_envelope(ranks_, 0, {MessageKind::update, item, std::move(update)});
}

bool Follower::take_nudge(Index item) {
  const std::lock_guard lock(mutex_);
  return nudged_.erase(item) > 0;
}

void Follower::listen() {
  while (!dismissed_) {
    report_signal();
    std::optional<Envelope> envelope = receive_envelope(ranks_);
    if (!envelope) continue;
    const std::lock_guard lock(mutex_);
    if (envelope->kind == MessageKind::nudge) {
      nudged_.insert(envelope->item);
    } else if (envelope->kind == MessageKind::halt) {
      stop_.request();
    } else {
      if (envelope->kind == MessageKind::round) stop_.withdraw();
      dismissed_ = envelope->kind == MessageKind::dismiss;
      orders_.push_back(std::move(*envelope));
      changed_.notify_all();
    }
  }
}

void Follower::report_signal() {
  if (signalled_() && !signal_reported_.exchange(true)) {
    send_envelope(ranks_, 0, {MessageKind::interrupted});
  }
}

std::optional<Envelope> Follower::take(MessageKind kind) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !orders_.empty(); });
  if (orders_.front().kind != kind) return std::nullopt;
  Envelope order = std::move(orders_.front());
  orders_.pop_front();
  return order;
}

}  // namespace dubito
