#pragma once

#include <set>
#include <string>

/// The flags and help that the methods' own declarations give.
namespace dubito {

/// The name of every option that some method takes, once each.
std::set<std::string> method_option_names();

/// Whether that option takes a word rather than a number.
bool takes_word(const std::string& name);

/// A section of --help: each method, its options and their defaults.
std::string describe_methods();

}  // namespace dubito
