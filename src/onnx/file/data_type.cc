#include "onnx/file/data_type.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/fail.h"
#include "core/float16.h"

namespace dubito::onnx {
namespace {

template <class T>
double from_bits(std::uint64_t bits) {
  T value{};
  std::memcpy(&value, &bits, sizeof(T));
  return static_cast<double>(value);
}

double from_bfloat16(std::uint64_t bits) { return from_bits<float>(bits << 16U); }

template <class T>
constexpr TypeFacts integers(DataType type) {
  return {type, sizeof(T), from_bits<T>, static_cast<double>(std::numeric_limits<T>::lowest()),
          static_cast<double>(std::numeric_limits<T>::max())};
}

constexpr auto types =
    std::to_array<TypeFacts>({{DataType::float32, 4, from_bits<float>},
                              integers<std::uint8_t>(DataType::uint8),
                              integers<std::int8_t>(DataType::int8),
                              integers<std::uint16_t>(DataType::uint16),
                              integers<std::int16_t>(DataType::int16),
                              integers<std::int32_t>(DataType::int32),
                              integers<std::int64_t>(DataType::int64),
                              {DataType::truth, 1, from_bits<std::uint8_t>, 0, 1},
                              {DataType::float16, 2, from_float16},
                              {DataType::float64, 8, from_bits<double>},
                              integers<std::uint32_t>(DataType::uint32),
                              integers<std::uint64_t>(DataType::uint64),
                              {DataType::bfloat16, 2, from_bfloat16}});

}  // namespace

DataType type_numbered(Index number) {
  for (const TypeFacts& facts : types) {
    if (static_cast<Index>(facts.type) == number) return facts.type;
  }
  fail("it has a tensor of data type {}, which is no usual integer or float.", number);
}

const TypeFacts& facts_of(DataType type) {
  return *std::ranges::find(types, type, &TypeFacts::type);
}

}  // namespace dubito::onnx
