#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "dubito/runtime.h"
#include "dubito/tensor.h"

namespace dubito {

/// The fields of a row, end to end, and all that they point to.
class Fields {
 public:
  Fields() = default;
  Fields(const Fields&) = delete;
  Fields(Fields&&) = default;

  /// The categories must outlive this.
  void add(std::string name, const Shape& shape = {}, std::span<const std::string> categories = {});

  /// Null past the last.
  [[nodiscard]] const dubito_field* at(std::size_t index) const {
    return index < entries_.size() ? &entries_[index].field : nullptr;
  }

  /// Throws InputError if there is none.
  [[nodiscard]] const dubito_field& named(std::string_view name) const;

  [[nodiscard]] std::size_t width() const { return width_; }

 private:
  struct Entry {
    std::string name;
    std::vector<std::size_t> shape;
    std::vector<const char*> categories{};
    dubito_field field{};
  };

  std::deque<Entry> entries_;  ///< Which never moves them.
  std::size_t width_ = 0;
};

}  // namespace dubito
