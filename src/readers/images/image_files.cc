#include "readers/images/image_files.h"

#include "core/text.h"
#include "readers/images/picture_folder.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

bool has_packed_name(const fs::path& path) {
  fs::path name = lower_case(path.filename().string());
  if (name.extension() == ".gz") name = name.stem();
  const std::string text = name.string();
  return text.ends_with("ubyte") || text.ends_with("batches.meta.txt") ||
         (text.ends_with(".bin") && text.find("_batch") != std::string::npos);
}

}  // namespace

std::vector<fs::path> image_files(const fs::path& folder) {
  constexpr int deepest = 16;  // Reading refuses more, so a loop of links can end the search.
  constexpr auto options = fs::directory_options::follow_directory_symlink |
                           fs::directory_options::skip_permission_denied;
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, options, error), end;
       !error && entry != end && entry.depth() <= deepest; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (has_picture_name(path) || has_packed_name(path)) {
      files.push_back(path);
    }
  }
  return files;
}

}  // namespace dubito
