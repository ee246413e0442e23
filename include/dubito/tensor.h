#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dubito {

/// Sizes, counts and positions.
using Index = std::int64_t;

/// The length of each axis, the last varying fastest. A scalar has no axes.
using Shape = std::vector<Index>;

enum class ElementType { uint8, float32, float64 };

template <class T>
concept Element =
    std::same_as<T, std::uint8_t> || std::same_as<T, float> || std::same_as<T, double>;

template <Element T>
inline constexpr ElementType element_type_of = std::same_as<T, double>  ? ElementType::float64
                                               : std::same_as<T, float> ? ElementType::float32
                                                                        : ElementType::uint8;

/// An immutable array of numbers. Copies share their storage.
class Tensor {
 public:
  /// No elements: shape [0].
  Tensor() = default;

  template <Element T>
  Tensor(Shape shape, std::vector<T> values)
      : Tensor(std::move(shape), std::make_shared<const std::vector<T>>(std::move(values))) {}

  /// A view of aligned `bytes`, which `owner` keeps alive.
  Tensor(Shape shape, ElementType type, std::span<const std::byte> bytes,
         std::shared_ptr<const void> owner);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] Index size() const;
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

  /// The elements in place. T must be the tensor's own type.
  template <Element T>
  [[nodiscard]] std::span<const T> values() const {
    require_type(element_type_of<T>);
    return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  /// One element of any type, by its position in memory.
  [[nodiscard]] double operator[](Index position) const;

  /// A view of `count` entries of the first axis.
  [[nodiscard]] Tensor rows(Index first, Index count) const;

 private:
  template <Element T>
  Tensor(Shape shape, const std::shared_ptr<const std::vector<T>>& values)
      : Tensor(std::move(shape), element_type_of<T>, std::as_bytes(std::span(*values)), values) {}

  void require_type(ElementType type) const;

  Shape shape_{0};
  ElementType type_ = ElementType::float32;
  std::span<const std::byte> bytes_;
  std::shared_ptr<const void> owner_;
};

/// Tensors by the name of the input or site that they fill. The first axis counts the rows.
using Data = std::map<std::string, Tensor>;

}  // namespace dubito
