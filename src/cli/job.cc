#include "cli/job.h"

#include <fmt/ranges.h>

#include <exception>
#include <sstream>
#include <string_view>
#include <utility>
#include <variant>

#include "app/ranked_commands.h"
#include "cli/arguments.h"
#include "inference/checkpoints/fit_facts.h"
#include "ranks/follower.h"
#include "ranks/lead.h"

namespace dubito {
namespace {

std::string build_and_platform() { return "dubito " DUBITO_VERSION " with " + platform(); }

/// With a zero between each two, which no argument can hold.
std::string joined(std::span<const std::string> arguments) {
  return fmt::to_string(fmt::join(arguments, std::string_view("\0", 1)));
}

}  // namespace

bool can_spread(std::span<const std::string> arguments) {
  return !arguments.empty() && (arguments[0] == "fit" || arguments[0] == "compare");
}

void require_like_ranks(std::span<const std::string> arguments, Lead& lead) {
  lead.require_same(build_and_platform(), [](const std::string& theirs) {
    return fmt::format(
        "runs {}, but rank 0 runs {}, so they would round differently. Use one build, and set "
        "DUBITO_ISA to a set that every machine has.",
        theirs, build_and_platform());
  });
  lead.require_same(joined(arguments), [](const std::string& /*theirs*/) {
    return "has other arguments than rank 0. Give every rank the same, or set DUBITO_MPI=0 for "
           "each to run on its own.";
  });
}

void follow(std::span<const std::string> arguments, Ranks& ranks, std::function<bool()> signalled) {
  Follower follower(ranks, std::move(signalled));
  const auto interrupted = [&] { return follower.interrupted(); };
  std::ostringstream unread;
  const Console silent{.out = unread, .err = unread, .quiet = true, .interrupted = interrupted};
  try {
    follower.declare(build_and_platform());
    follower.declare(joined(arguments));
    const auto assist_with = [&]<class Command>(const Command& command) {
      if constexpr (Spreads<Command>) assist(command, silent, follower);
    };
    std::visit(assist_with, parse_arguments(arguments).command);
  } catch (const std::exception&) {
    follower.give_up(std::current_exception());
  }
}

}  // namespace dubito
