#pragma once

#include <string>
#include <vector>

#include "app/imported/import_encoding.h"

namespace dubito {

/// How an imported network does as it was trained, on some of the rows that it is to be fitted to.
struct ImportCheck {
  std::string score;                  ///< As "accuracy 98.2% on 1,000 training rows".
  std::vector<std::string> warnings;  ///< That its inputs, targets or classes seem to be misread.
  std::vector<double> errors;         ///< The RMSE of each of a regression's targets.

  bool does_well = false;            ///< Too well for any layer to be a random start.
  bool could_do_well = false;        ///< So it does, or would if it were read in another way.
  bool knows_nothing = false;        ///< It is near chance however it is read.
  bool gives_probabilities = false;  ///< Where logits were expected.
  std::optional<ImportOptions> better_reading{};  ///< If one is good beyond doubt.
};

/// Those of the options' flags that say how the network is read.
std::string reading_flags(ImportOptions options);

ImportCheck check_import(const Imported& imported, const TrainingSet& set,
                         const ImportOptions& import, const FitOptions& options,
                         const Console& console);

}  // namespace dubito
