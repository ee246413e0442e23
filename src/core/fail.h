#pragma once

#include <fmt/format.h>

#include <utility>

#include "dubito/error.h"

namespace dubito {

/// Throws InputError. A message says where, what was found and what to do.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw InputError(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace dubito
