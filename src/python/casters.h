#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <variant>

#include "dubito/value.h"

/// How tensors and values cross into Python and back.
namespace dubito::python {

namespace nb = nanobind;

/// A view of whatever NumPy reads as real numbers; none for anything else. Python may change it
/// later, so it must not outlive the call that was given it.
std::optional<Tensor> view_of(nb::handle numbers) noexcept;

Tensor copy_of(const Tensor& tensor);

/// A NumPy array with its own copy of the numbers.
nb::object array_of(const Tensor& tensor);

/// An argument that is a tensor, but is too large to copy.
struct TensorView {
  Tensor tensor{};
};

/// An argument that is a Value, a number or an array.
struct Operand {
  Value value = 0.0;

  operator const Value&() const { return value; }  // NOLINT(google-explicit-constructor)
};

std::optional<Operand> operand_of(nb::handle source) noexcept;

/// As in NumPy, a shape of one axis may be a plain number.
using ShapeLike = std::variant<Index, Shape>;

Shape shape_of(const ShapeLike& shape);

/// {down, across}, or one number for both.
using Pair = std::variant<Index, std::array<Index, 2>>;

inline std::array<Index, 2> both(const Pair& pair) {
  const Index* size = std::get_if<Index>(&pair);
  return size != nullptr ? std::array{*size, *size} : std::get<1>(pair);
}

/// A Python tuple, for a type checker's `tuple[int, ...]`.
using ShapeTuple = nb::typed<nb::tuple, int, nb::ellipsis>;

}  // namespace dubito::python

// NOLINTBEGIN(readability-identifier-naming)
namespace nanobind::detail {

template <>
struct type_caster<dubito::Tensor> {
  NB_TYPE_CASTER(dubito::Tensor,
                 io_name("numpy.typing.ArrayLike", "numpy.typing.NDArray[typing.Any]"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const std::optional<dubito::Tensor> view = dubito::python::view_of(source);
    if (view) value = dubito::python::copy_of(*view);
    return view.has_value();
  }

  static handle from_cpp(const dubito::Tensor& tensor, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    try {
      return dubito::python::array_of(tensor).release();
    } catch (python_error& error) {
      error.restore();
      return {};
    }
  }
};

template <>
struct type_caster<dubito::python::TensorView> {
  NB_TYPE_CASTER(dubito::python::TensorView, const_name("numpy.typing.ArrayLike"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const std::optional<dubito::Tensor> view = dubito::python::view_of(source);
    if (view) value.tensor = *view;
    return view.has_value();
  }
};

template <>
struct type_caster<dubito::python::Operand> {
  NB_TYPE_CASTER(dubito::python::Operand,
                 const_name<dubito::Value>() + const_name(" | numpy.typing.ArrayLike"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const std::optional<dubito::python::Operand> operand = dubito::python::operand_of(source);
    if (operand) value = *operand;
    return operand.has_value();
  }
};

}  // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)
