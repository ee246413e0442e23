#include "app/console.h"

#include <cerrno>
#include <ostream>
#include <system_error>

#include "core/fail.h"

namespace dubito {

void Console::print(std::string_view text) const {
  errno = 0;
  out << text << std::flush;
  if (out) return;
  fail("cannot write to standard output: {}.",
       std::generic_category().message(errno == 0 ? EIO : errno));
}

void Console::remark(std::string_view line) const {
  if (!quiet) print(std::string(line) + '\n');
}

void Console::note(std::string_view line) const {
  if (!quiet) err << line << '\n' << std::flush;
}

void Console::warn(std::string_view message) const {
  err << "warning: " << message << '\n' << std::flush;
}

void Console::throw_if_interrupted() const {
  if (should_stop()) throw Cancelled("interrupted.");
}

}  // namespace dubito
