#pragma once

#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <variant>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// Writes small ONNX models, whose input is "x" and whose output is the last node's.
class OnnxBytes {
 public:
  using Attribute = std::variant<std::vector<Index>, float, std::string>;

  /// A length of 0 is left open.
  explicit OnnxBytes(const Shape& input, Index opset = 20, Index type = 1) : opset_(opset) {
    std::string shape;
    for (const Index length : input)
      shape += field(1, length > 0 ? whole(1, length) : field(2, "n"));
    graph_ = field(11, field(1, "x") + field(2, field(1, whole(1, type) + field(2, shape))));
  }

  /// An initializer with these further fields, which must give its numbers.
  OnnxBytes& tensor(const std::string& name, const Shape& shape, Index type,
                    const std::string& fields) {
    std::string message = field(8, name) + whole(2, type) + fields;
    for (const Index length : shape) message += whole(1, length);
    graph_ += field(5, message);
    return *this;
  }

  OnnxBytes& floats(const std::string& name, const Shape& shape, const std::vector<float>& values) {
    return tensor(name, shape, 1, field(4, bytes_of(values)));
  }

  OnnxBytes& integers(const std::string& name, const std::vector<Index>& values) {
    return tensor(name, {std::ssize(values)}, 7, field(9, bytes_of(values)));
  }

  /// It and its output are named after the op, unless `output` is given.
  OnnxBytes& node(const std::string& op, const std::vector<std::string>& inputs,
                  const std::map<std::string, Attribute>& attributes = {},
                  const std::string& output = "") {
    output_ = output.empty() ? op : output;
    std::string message = field(4, op) + field(3, output_) + field(2, output_);
    for (const std::string& input : inputs) message += field(1, input);
    for (const auto& [name, value] : attributes)
      message += field(5, field(1, name) + encoded(value));
    graph_ += field(1, message);
    return *this;
  }

  [[nodiscard]] std::string bytes() const {
    return field(8, whole(2, opset_)) + field(7, graph_ + field(12, field(1, output_)));
  }

  static std::string field(std::uint32_t number, const std::string& bytes) {
    std::string message;
    protozero::pbf_writer(message).add_bytes(number, bytes);
    return message;
  }

  static std::string whole(std::uint32_t number, Index value) {
    std::string message;
    protozero::pbf_writer(message).add_int64(number, value);
    return message;
  }

  template <class T>
  static std::string bytes_of(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
  }

 private:
  static std::string encoded(const Attribute& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return field(4, *text);
    if (const auto* number = std::get_if<float>(&value))
      return field(7, bytes_of<float>({*number}));
    std::string message;
    for (const Index number : std::get<0>(value)) message += whole(8, number);
    return message;
  }

  Index opset_;
  std::string graph_;
  std::string output_;
};

}  // namespace dubito
