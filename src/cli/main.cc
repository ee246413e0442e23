#include <algorithm>
#include <vector>

#include "cli/program.h"

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + std::min(count, 1), words + count);
  return dubito::run_program(arguments);
}
