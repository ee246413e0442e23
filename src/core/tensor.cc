#include "dubito/tensor.h"

#include <array>
#include <string_view>

#include "core/fail.h"
#include "core/shape.h"

namespace dubito {
namespace {

std::string_view name_of(ElementType type) {
  constexpr std::array<std::string_view, 3> names{"uint8", "float32", "float64"};
  return names.at(static_cast<std::size_t>(type));
}

}  // namespace

Tensor::Tensor(Shape shape, ElementType type, std::span<const std::byte> bytes,
               std::shared_ptr<const void> owner)
    : shape_(std::move(shape)), type_(type), bytes_(bytes), owner_(std::move(owner)) {
  if (element_count(shape_) * byte_size(type) != std::ssize(bytes)) {
    fail("a tensor of shape {} needs {} values, but was given {}.", to_string(shape_),
         element_count(shape_), size());
  }
}

Index Tensor::size() const { return std::ssize(bytes_) / byte_size(type_); }

double Tensor::operator[](Index position) const {
  if (type_ == ElementType::uint8) return values<std::uint8_t>()[position];
  return type_ == ElementType::float32 ? values<float>()[position] : values<double>()[position];
}

Tensor Tensor::rows(Index first, Index count) const {
  if (shape_.empty() || first < 0 || count < 0 || count > shape_[0] - first) {
    fail("a tensor of shape {} does not have {} rows from row {}.", to_string(shape_), count,
         first);
  }
  const Shape row = without_first_axis(shape_);
  const Index row_bytes = element_count(row) * byte_size(type_);
  return {concatenated({count}, row), type_, bytes_.subspan(first * row_bytes, count * row_bytes),
          owner_};
}

void Tensor::require_type(ElementType type) const {
  if (type != type_) fail("the tensor holds {}, not {}.", name_of(type_), name_of(type));
}

}  // namespace dubito
