#pragma once

#include <map>
#include <string>

namespace dubito {

struct Plan;

/// All that decides a fit's result, by name: its options in words, and its data and model as
/// hashes. Threads are not among them.
using FitFacts = std::map<std::string, std::string>;

FitFacts facts_of(const Plan& plan);

/// How a fit differs from an earlier one, as "steps was 100 and is now 200".
std::string differences(const FitFacts& earlier, const FitFacts& now);

/// The instruction set and the compiler, which decide the rounding and nothing else.
std::string platform();

}  // namespace dubito
