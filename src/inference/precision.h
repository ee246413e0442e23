#pragma once

#include "core/words.h"
#include "dubito/fit.h"

namespace dubito {

inline WordTable<Precision> words_of(Precision /*any*/) {
  return {{"float32", Precision::float32}, {"float64", Precision::float64}};
}

}  // namespace dubito
