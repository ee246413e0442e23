#pragma once

#include <concepts>

#include "app/commands.h"

/// The commands that spread over the ranks of a job. docs/large-fits.md is their reference.
namespace dubito {

class Follower;
class Lead;

template <class Command>
concept Spreads = std::same_as<Command, FitCommand> || std::same_as<Command, CompareCommand>;

// On rank 0. They write and say what the plain commands do.
void run(const FitCommand& command, const Console& console, Lead& lead);
void run(const CompareCommand& command, const Console& console, Lead& lead);

// On each other rank, until it is dismissed. They write no file.
void assist(const FitCommand& asked, const Console& console, Follower& follower);
void assist(const CompareCommand& command, const Console& console, Follower& follower);

}  // namespace dubito
