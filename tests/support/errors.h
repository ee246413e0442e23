#pragma once

#include <gmock/gmock.h>

#include <string>

#include "dubito/error.h"

namespace dubito {

/// Matches a callable that throws an error of type E whose message holds `text`.
template <class E = InputError>
auto fails_with(const std::string& text) {
  return ::testing::ThrowsMessage<E>(::testing::HasSubstr(text));
}

}  // namespace dubito
