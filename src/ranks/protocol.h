#pragma once

#include <exception>
#include <optional>

#include "ranks/payload.h"
#include "ranks/ranks.h"

/// What passes between the Lead and its Followers.
namespace dubito {

enum class Subject {
  // From the lead.
  round,    ///< Errands are coming, for so many "workers" of so many "threads".
  errand,   ///< With its brief.
  nudge,    ///< For the errand to look at.
  halt,     ///< Until the next round.
  dismiss,  ///< The lead's last word.

  // From a follower.
  hello,        ///< With its "cores".
  declaration,  ///< Of a "value" that must be the same on every rank.
  news,         ///< From an errand.
  done,         ///< The errand has ended; with its failure, if it had one.
  interrupted,  ///< A signal has asked it to stop.
  failed,       ///< It has given up, and does no more errands.
  gone,         ///< Its last word.
};

struct Mail {
  Subject subject = Subject::gone;
  Index errand = 0;
  Letter letter{};
  int from = 0;
};

void send_mail(Ranks& ranks, int to, Mail mail);

/// It waits for a few milliseconds at most.
std::optional<Mail> receive_mail(Ranks& ranks);

/// Any exception, as a letter.
Letter failure_letter(const std::exception_ptr& failure);

/// An exception of the same kind, or null if the letter tells of none. Its message names the rank,
/// unless it is a divergence, which would have been the same on any.
std::exception_ptr failure_in(const Mail& mail);

/// This rank's share of the cores that it may use.
int own_cores(const Ranks& ranks);

}  // namespace dubito
