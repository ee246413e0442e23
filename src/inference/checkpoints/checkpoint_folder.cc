#include "inference/checkpoints/checkpoint_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "core/fail.h"
#include "core/io/files.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "fit-";
constexpr const char* lock_name = "fit.lock";

fs::path file_of(const fs::path& folder, Index fit, std::string_view kind) {
  return folder / fmt::format("{}{}.{}", prefix, fit, kind);
}

/// The numbers of the folder's files of this kind, in order.
std::vector<Index> numbers_of(const fs::path& folder, std::string_view kind) {
  std::vector<Index> numbers;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with(prefix)) continue;
    int number = 0;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    if (file_of("", number, kind) == name) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace

CheckpointFolder::CheckpointFolder(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) fail_to("keep checkpoints in", path_, error.value());
  lock_ = claim(path_ / lock_name);
  if (!lock_ && errno != EEXIST) fail_to("keep checkpoints in", path_);
  if (!lock_) {
    fail("another fit is running with its checkpoints in {}. Wait for it, or choose another name.",
         path_.string());
  }
  returned_ = numbers_of(path_, "returned");
  for (const Index fit : returned_) ::unlink(file_of(path_, fit, "returned").c_str());
  remove_unfinished_files();
}

CheckpointFolder::~CheckpointFolder() {
  if (!is_held()) return;
  remove_unfinished_files();
  ::unlink((path_ / lock_name).c_str());
  lock_ = {};  // NFS keeps an open file under another name.
  ::rmdir(path_.c_str());
}

fs::path CheckpointFolder::state_file(Index fit) const { return file_of(path_, fit, "state"); }
fs::path CheckpointFolder::draws_file(Index fit) const { return file_of(path_, fit, "draws"); }

bool CheckpointFolder::is_held() const { return lock_.is_at(path_ / lock_name); }

std::vector<Index> CheckpointFolder::fits() const { return numbers_of(path_, "state"); }

// In this order, so that a state never outlives its draws.
void CheckpointFolder::remove(Index fit) const {
  if (!is_held()) return;
  remove_abandoned_writes(state_file(fit));
  ::unlink(state_file(fit).c_str());
  ::unlink(draws_file(fit).c_str());
}

void CheckpointFolder::mark_returned(Index fit) const {
  if (!is_held()) return;
  const Descriptor mark(file_of(path_, fit, "returned"), O_WRONLY | O_CREAT | O_NOFOLLOW);
}

bool CheckpointFolder::holds_any(const fs::path& path) {
  return !numbers_of(path, "state").empty();
}

bool CheckpointFolder::holds_returned(const fs::path& path) {
  return !numbers_of(path, "returned").empty();
}

void CheckpointFolder::release(const fs::path& path) try {
  if (::access(path.c_str(), F_OK) != 0) return;
  const CheckpointFolder folder(path);
  for (const Index fit : folder.returned_) folder.remove(fit);
} catch (const InputError&) {
  return;  // Another fit has the folder now, and will say what it found there.
}

void CheckpointFolder::remove_unfinished_files() const {
  for (const Index fit : numbers_of(path_, "draws")) {
    remove_abandoned_writes(state_file(fit));
    if (::access(state_file(fit).c_str(), F_OK) != 0 && errno == ENOENT) remove(fit);
  }
}

}  // namespace dubito
