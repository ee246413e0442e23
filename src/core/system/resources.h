#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "dubito/error.h"

/// How much memory and disk there is. Bytes are doubles, since a need can be beyond any integer.
namespace dubito {

/// A refusal that another machine might not make.
class ResourceError : public InputError {
 public:
  using InputError::InputError;
};

/// As "512 bytes", "3.4 MB" or "8.0 TB".
std::string in_bytes(double bytes);

/// What this process may yet take, and the limit that says so. Infinite if none is known.
struct AvailableMemory {
  double bytes = 0;
  std::string_view limit;  ///< It follows "only 2.0 GB is".
};

/// The least that the machine and each control group above this process leave, counting swap and
/// what the kernel can reclaim. `root` is where /proc and /sys are.
AvailableMemory available_memory(const std::filesystem::path& root = "/");

/// Throws ResourceError unless `bytes` more memory can be had, and addresses for `mapped` bytes of
/// files besides. The message starts with `what` and ends with `advice`.
void require_memory(double bytes, std::string_view what, std::string_view advice,
                    double mapped = 0);

/// The same for `bytes` more in a folder, of which the largest file takes `largest`.
void require_disk(const std::filesystem::path& folder, double bytes, double largest,
                  std::string_view what, std::string_view advice);

}  // namespace dubito
