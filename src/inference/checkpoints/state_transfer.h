#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <vector>

#include "core/fail.h"
#include "dubito/tensor.h"

namespace dubito {

/// Copies state into named tensors, or back out of them. One function lists a class's fields for
/// both directions, so that the two cannot fall out of step.
class StateTransfer {
 public:
  static StateTransfer into(Data& tensors) { return {&tensors, tensors, ""}; }
  static StateTransfer out_of(const Data& tensors) { return {nullptr, tensors, ""}; }

  [[nodiscard]] bool restores() const { return into_ == nullptr; }

  /// The same, with names that start "part/".
  [[nodiscard]] StateTransfer within(const std::string& part) const {
    return {into_, tensors_, prefix_ + part + '/'};
  }

  /// A vector whose length may change.
  template <class Vector>
  void list(const std::string& name, Vector& values) const {
    if (restores()) values.resize(find(name).size());
    fixed(name, values);
  }

  /// A range that has its length already.
  template <class Range>
  void fixed(const std::string& name, Range& values) const {
    using T = typename Range::value_type;
    if (!restores()) {
      (*into_)[prefix_ + name] =
          Tensor({std::ssize(values)}, std::vector<T>(values.begin(), values.end()));
      return;
    }
    const std::span<const T> saved = find(name).template values<T>();
    if (saved.size() != values.size()) {
      fail("its \"{}{}\" has {} elements, not {}.", prefix_, name, saved.size(), values.size());
    }
    std::ranges::copy(saved, values.begin());
  }

  /// Counts, hashes and doubles, bit for bit.
  template <class... Numbers>
  void numbers(const std::string& name, Numbers&... values) const {
    std::array<double, sizeof...(values)> bits{std::bit_cast<double>(values)...};
    fixed(name, bits);
    auto next = bits.begin();
    ((values = std::bit_cast<Numbers>(*next++)), ...);
  }

  /// Tensors that another transfer filled. They are shared, not copied.
  void nested(const std::string& part, Data& inner) const {
    const std::string start = within(part).prefix_;
    if (!restores()) {
      for (const auto& [name, tensor] : inner) (*into_)[start + name] = tensor;
      return;
    }
    for (auto entry = tensors_.lower_bound(start);
         entry != tensors_.end() && entry->first.starts_with(start); ++entry) {
      inner[entry->first.substr(start.size())] = entry->second;
    }
  }

 private:
  StateTransfer(Data* into, const Data& tensors, std::string prefix)
      : into_(into), tensors_(tensors), prefix_(std::move(prefix)) {}

  [[nodiscard]] const Tensor& find(const std::string& name) const {
    const auto found = tensors_.find(prefix_ + name);
    if (found == tensors_.end()) fail("it lacks \"{}{}\".", prefix_, name);
    return found->second;
  }

  Data* into_;
  const Data& tensors_;
  std::string prefix_;
};

}  // namespace dubito
