#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "dubito/error.h"
#include "support/scratch_folder.h"

/// Each target defines `consume`. It may refuse its input with an InputError, and nothing else.
namespace dubito {

void consume(std::string_view bytes);

/// For readers that take a path.
inline const ScratchFolder& scratch() {
  static const ScratchFolder folder;
  return folder;
}

}  // namespace dubito
