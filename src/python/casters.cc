#include "python/casters.h"

#include <nanobind/ndarray.h>

#include <algorithm>

namespace dubito::python {
namespace {

const char* dtype_name(ElementType type) {
  if (type == ElementType::uint8) return "uint8";
  return type == ElementType::float32 ? "float32" : "float64";
}

}  // namespace

std::optional<Tensor> view_of(nb::handle numbers) noexcept try {
  const nb::module_ numpy = nb::module_::import_("numpy");
  const nb::object given =
      numpy.attr("asarray")(nb::hasattr(numbers, "filled")
                                ? nb::module_::import_("dubito._arrays").attr("unmasked")(numbers)
                                : nb::borrow(numbers));
  const auto kind = nb::cast<char>(given.attr("dtype").attr("kind"));
  if (std::string_view("biuf").find(kind) == std::string_view::npos) return std::nullopt;
  const auto code = nb::cast<char>(given.attr("dtype").attr("char"));
  const ElementType type = code == 'B'   ? ElementType::uint8
                           : code == 'f' ? ElementType::float32
                                         : ElementType::float64;
  // "CA" asks for C order and alignment.
  const auto array = std::make_shared<const nb::ndarray<nb::ro>>(
      nb::cast<nb::ndarray<nb::ro>>(numpy.attr("require")(given, dtype_name(type), "CA")));
  return Tensor({array->shape_ptr(), array->shape_ptr() + array->ndim()}, type,
                {static_cast<const std::byte*>(array->data()), array->nbytes()}, array);
} catch (const std::exception&) {
  return std::nullopt;
}

Tensor copy_of(const Tensor& tensor) {
  const auto bytes =
      std::make_shared<const std::vector<std::byte>>(tensor.bytes().begin(), tensor.bytes().end());
  return {tensor.shape(), tensor.type(), *bytes, bytes};
}

nb::object array_of(const Tensor& tensor) {
  nb::object array =
      nb::module_::import_("numpy").attr("empty")(tensor.shape(), dtype_name(tensor.type()));
  std::ranges::copy(tensor.bytes(), static_cast<std::byte*>(nb::cast<nb::ndarray<>>(array).data()));
  return array;
}

std::optional<Operand> operand_of(nb::handle source) noexcept try {
  if (nb::isinstance<Value>(source)) return Operand{nb::cast<Value>(source)};
  const std::optional<Tensor> view = view_of(source);
  if (!view) return std::nullopt;
  return Operand{view->shape().empty() ? Value((*view)[0]) : Value(copy_of(*view))};
} catch (const std::exception&) {
  return std::nullopt;
}

Shape shape_of(const ShapeLike& shape) {
  const Index* length = std::get_if<Index>(&shape);
  return length != nullptr ? Shape{*length} : std::get<Shape>(shape);
}

}  // namespace dubito::python
