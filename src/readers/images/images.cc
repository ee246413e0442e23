#include "readers/images/images.h"

#include <map>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "readers/images/cifar.h"
#include "readers/images/idx.h"

namespace dubito {
namespace {

using Paths = std::vector<std::filesystem::path>;

/// A folder's files by their names in lower case and without ".gz". Of a file that is there both
/// plain and gzipped, as torchvision leaves them, the plain one counts.
class Listing {
 public:
  explicit Listing(const std::filesystem::path& folder) {
    std::error_code error;
    const std::filesystem::directory_iterator entries(folder, error);
    if (error) fail("cannot read {}: {}.", printable(folder.string()), error.message());
    for (const auto& entry : entries) {
      std::string name = lower_case(entry.path().filename().string());
      if (name.starts_with('.') || entry.is_directory(error)) continue;
      if (name.ends_with(".gz")) {
        name.resize(name.size() - 3);
        files_.emplace(name, entry.path());
      } else {
        files_[name] = entry.path();
      }
    }
  }

  /// The files whose names hold `word` and end in `ending`, in the order of their names.
  [[nodiscard]] Paths matching(std::string_view word, std::string_view ending) const {
    Paths paths;
    for (const auto& [name, path] : files_) {
      if (name.find(word) != std::string::npos && name.ends_with(ending)) paths.push_back(path);
    }
    return paths;
  }

 private:
  std::map<std::string, std::filesystem::path> files_;
};

/// The IDX file of one part's "images" or "labels", or an empty path.
std::filesystem::path idx_file(const Listing& listing, Part part, const std::string& contents) {
  Paths paths = listing.matching((part == Part::train ? "train-" : "t10k-") + contents, "ubyte");
  if (paths.empty() && part == Part::test) paths = listing.matching("test-" + contents, "ubyte");
  if (paths.size() > 1) {
    fail("{} and {} could both be meant. Keep one data set in a folder.",
         printable(paths[0].string()), printable(paths[1].string()));
  }
  return paths.empty() ? std::filesystem::path() : paths.front();
}

Paths cifar_batches(const Listing& listing, Part part) {
  return listing.matching(part == Part::train ? "data_batch" : "test_batch", ".bin");
}

}  // namespace

Index Images::rows() const { return std::ssize(pixels) / element_count(shape); }

std::string Images::label_name(std::uint8_t label) const {
  return label_names.empty() ? std::to_string(label) : label_names.at(label);
}

bool holds_packed_images(const std::filesystem::path& folder) {
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) return false;
  const Listing listing(folder);
  return !listing.matching("-images", "ubyte").empty() ||
         !listing.matching("_batch", ".bin").empty() ||
         !listing.matching("", "data_batch_1").empty();
}

Images read_images(const std::filesystem::path& folder, Part part) {
  const Listing listing(folder);
  if (const auto images = idx_file(listing, part, "images"); !images.empty()) {
    return read_idx(images, idx_file(listing, part, "labels"));
  }
  if (const Paths batches = cifar_batches(listing, part); !batches.empty()) {
    const Paths names = listing.matching("", "batches.meta.txt");
    return read_cifar(batches, names.empty() ? std::filesystem::path() : names.front());
  }

  const std::string name = printable(folder.string());
  const Part other = part == Part::train ? Part::test : Part::train;
  if (!idx_file(listing, other, "images").empty() || !cifar_batches(listing, other).empty()) {
    fail("{0} holds only a {1} part. Pass --part {1} to use that.", name, word_for(other));
  }
  if (!listing.matching("", "data_batch_1").empty()) {
    fail("{} holds the Python version of CIFAR-10. Download its binary version.", name);
  }
  fail(
      "{} holds neither IDX files (train-images-idx3-ubyte) nor CIFAR-10 binary "
      "files (data_batch_1.bin) by those names.",
      name);
}

}  // namespace dubito
