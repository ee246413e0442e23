#pragma once

#include <exception>
#include <optional>

#include "ranks/payload.h"
#include "ranks/ranks.h"

/// What passes between the Lead and its Followers.
namespace dubito {

enum class MessageKind {
  // From the lead.
  round,    ///< WorkItems are coming, for so many "workers" of so many "threads".
  item,     ///< With its request.
  nudge,    ///< For the item to look at.
  halt,     ///< Until the next round.
  dismiss,  ///< The lead's last word.

  // From a follower.
  hello,        ///< With its "cores".
  declaration,  ///< Of a "value" that must be the same on every rank.
  update,       ///< From an item.
  done,         ///< The item has ended; with its failure, if it had one.
  interrupted,  ///< A signal has asked it to stop.
  failed,       ///< It has given up, and does no more items.
  gone,         ///< Its last word.
};

struct Envelope {
  MessageKind kind = MessageKind::gone;
  Index item = 0;
  Payload payload{};
  int from = 0;
};

void send_envelope(Ranks& ranks, int to, Envelope envelope);

/// It waits for a few milliseconds at most.
std::optional<Envelope> receive_envelope(Ranks& ranks);

/// Any exception, as a payload.
Payload failure_payload(const std::exception_ptr& failure);

/// An exception of the same kind, or null if the payload tells of none. Its message names the rank,
/// unless it is a divergence, which would have been the same on any.
std::exception_ptr failure_in(const Envelope& envelope);

/// This rank's share of the cores that it may use.
int own_cores(const Ranks& ranks);

}  // namespace dubito
