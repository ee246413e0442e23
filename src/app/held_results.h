#pragma once

#include <sstream>

#include "app/console.h"

namespace dubito {

/// Holds back what a command prints until its files are saved, so that a reader who has gone away,
/// as `head` does, cannot cost it those files.
class HeldResults {
 public:
  explicit HeldResults(const Console& console)
      : console_(console),
        held_{.out = text_,
              .err = console.err,
              .quiet = console.quiet,
              .show_progress = console.show_progress,
              .hide_progress = console.hide_progress,
              .interrupted = console.interrupted} {}

  [[nodiscard]] const Console& console() const { return held_; }

  void print() const { console_.print(text_.view()); }

 private:
  const Console& console_;
  std::ostringstream text_;
  Console held_;
};

}  // namespace dubito
