#pragma once

#include <string>
#include <vector>

/// The flags and help that the methods' own declarations give.
namespace dubito {

/// The name of every option that some method takes, once each.
std::vector<std::string> method_option_names();

/// A section of --help: each method, its options and their defaults.
std::string describe_methods();

}  // namespace dubito
