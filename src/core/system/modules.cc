#include "core/system/modules.h"

#include <dlfcn.h>
#include <fmt/format.h>

namespace dubito {

std::filesystem::path find_module(std::string_view name) {
  namespace fs = std::filesystem;
  std::error_code absent;
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&find_module), &own);
  // A program goes by the name that it was called by, which need not be its path.
  const fs::path library = own.dli_fname != nullptr ? own.dli_fname : "";
  for (const fs::path& binary : {fs::read_symlink("/proc/self/exe", absent), library}) {
    for (const char* place : {".", "dubito", DUBITO_MODULES_FROM_PROGRAM}) {
      fs::path file =
          binary.parent_path() / place / fmt::format("dubito-{}-{}.so", name, DUBITO_VERSION);
      if (binary.has_parent_path() && fs::exists(file, absent)) return file;
    }
  }
  return {};
}

}  // namespace dubito
