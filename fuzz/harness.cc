#include "harness.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    dubito::consume({reinterpret_cast<const char*>(bytes), size});
  } catch (const dubito::InputError&) {
    return 0;
  }
  return 0;
}
