#pragma once

#include <span>
#include <string>

namespace dubito {

/// Does all that the program does with the arguments after its name, and gives the exit status.
/// It takes over SIGINT and SIGTERM, and may join the other ranks that a launcher started.
int run_program(std::span<const std::string> arguments);

}  // namespace dubito
