#pragma once

#include <string>

#include "cli/values.h"
#include "data/shifts.h"
#include "dubito/fit.h"
#include "dubito/nn.h"
#include "encoding/learn/target.h"

/// Options that Python gives as words. Each throws InputError for a word that is not its own.
namespace dubito::python {

inline nn::Likelihood head_likelihood_named(const std::string& word) {
  return static_cast<nn::Likelihood>(
      choice_value("likelihood", word, {"student-t", "normal-varying", "normal"}));
}

inline Precision precision_named(const std::string& word) {
  return static_cast<Precision>(choice_value("precision", word, {"float32", "float64"}));
}

inline Task task_named(const std::string& word) {
  return static_cast<Task>(choice_value("task", word, {"classification", "regression"}));
}

inline Shift shift_named(const std::string& word) {
  return static_cast<Shift>(choice_value("shift", word, {"noise", "rotation"}));
}

}  // namespace dubito::python
