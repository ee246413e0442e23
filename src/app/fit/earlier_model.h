#pragma once

#include "app/commands.h"

namespace dubito {

/// The command with the model that --from names opened, and with that model's target, task,
/// network and method where it names none. Throws InputError if no fit can start from that.
FitCommand with_earlier_model(FitCommand command);

}  // namespace dubito
