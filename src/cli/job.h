#pragma once

#include <functional>
#include <span>
#include <string>

/// The program as one rank of a parallel job. `arguments` are those after its name.
namespace dubito {

class Lead;
class Ranks;

/// Whether they name a command that spreads. Any other runs as if there were no launcher. They are
/// not parsed yet, so that only rank 0 tells of a mistake in them.
bool can_spread(std::span<const std::string> arguments);

/// Throws InputError unless every rank has rank 0's build, instruction set and arguments.
void require_like_ranks(std::span<const std::string> arguments, Lead& lead);

/// All that a rank other than 0 does. The lead tells of its failures, and gives the exit status.
void follow(std::span<const std::string> arguments, Ranks& ranks, std::function<bool()> signalled);

}  // namespace dubito
