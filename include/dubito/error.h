#pragma once

#include <stdexcept>

namespace dubito {

/// The base of every error that dubito throws. Its message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A model, an option, the data or a file cannot be used as given.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The input was valid, but inference diverged.
class InferenceError : public Error {
 public:
  using Error::Error;
};

/// A progress callback asked the work to stop.
class Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace dubito
