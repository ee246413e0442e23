#pragma once

#include <cstdint>

#include "dubito/tensor.h"

namespace dubito::onnx {

/// TensorProto.DataType, by ONNX's own numbers.
enum class DataType : std::uint8_t {
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  truth = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
};

struct TypeFacts {
  DataType type;
  Index bytes;
  double (*decode)(std::uint64_t bits);

  // The range of integers or truth values. Both are 0 for floats.
  double lowest = 0;
  double highest = 0;
};

/// Throws InputError unless it is a usual integer or float.
DataType type_numbered(Index number);

const TypeFacts& facts_of(DataType type);

/// Integers or truth values.
inline bool is_whole(DataType type) { return facts_of(type).highest > 0; }

}  // namespace dubito::onnx
