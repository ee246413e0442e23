#pragma once

#include "app/imported/import_check.h"

namespace dubito {

/// The network between the set's input and its likelihood, with those of its layers random.
Model imported_model(const Imported& imported, const nn::Import& random, const FitCommand& command,
                     const TrainingSet& set, const ImportCheck& check);

}  // namespace dubito
