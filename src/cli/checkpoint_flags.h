#pragma once

#include "cli/flags.h"

namespace dubito {

inline void declare_checkpoint(Flags& flags, Checkpoints& options) {
  flags.toggle("--resume", options.resume, "Go on from the fit's checkpoint, if there is one");
  flags.text("--checkpoint", "FOLDER", options.folder,
             "Where checkpoints and draws are kept while fitting [MODEL.checkpoint]");
  flags.number("--checkpoint-every", options.seconds, "Seconds between checkpoints [60]");
}

}  // namespace dubito
