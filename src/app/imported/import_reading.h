#pragma once

#include "app/imported/import_check.h"

namespace dubito {

struct ImportReading {
  ImportCheck check;
  Index fresh_layers = 0;  ///< At the end, which are to be learnt anew.
};

/// Settles how the data is scaled for the network and which of its layers were never trained, in
/// the command and the network, and says so.
ImportReading settle_reading(Imported& imported, FitCommand& command, const TrainingSet& set,
                             const FitOptions& options, const Console& console);

}  // namespace dubito
