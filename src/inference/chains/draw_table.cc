#include "inference/chains/draw_table.h"

#include <algorithm>

#include "core/shape.h"

namespace dubito {

DrawTable::DrawTable(const Plan& plan, Index rows, const std::filesystem::path& file)
    : rows_(rows), type_(plan.element_type()) {
  Index size = 0;
  for (const Recipe& block : plan.recipe.parts()) {
    for (const Parameter& parameter : plan.joint.parameters) {
      if (!block.moves(parameter)) continue;
      const Index width = element_count(parameter.shape) * byte_size(type_);
      columns_.push_back({parameter, width, size});
      size = round_up(size + element_count(Shape{rows, width}), cache_line);
    }
  }
  if (file.empty()) {
    memory_ = std::make_shared<AlignedVector<std::byte>>(size);
  } else {
    file_.emplace(file, std::max<Index>(size, 1));
  }
}

void DrawTable::store(std::span<const std::byte> draw, Index row) {
  for (const auto& [parameter, width, offset] : columns_) {
    if (file_) {
      file_->write(offset + row * width, draw.first(width));
    } else {
      std::copy_n(draw.data(), width, memory_->data() + offset + row * width);
    }
    draw = draw.subspan(width);
  }
}

std::vector<std::byte> DrawTable::load(Index row) const {
  std::vector<std::byte> draw;
  for (const auto& [parameter, width, offset] : columns_) {
    draw.resize(draw.size() + width);
    file_->read(offset + row * width, std::span(draw).last(width));
  }
  return draw;
}

Data DrawTable::tensors() const {
  const auto mapped = file_ ? file_->map() : nullptr;
  const std::span<const std::byte> bytes = mapped ? mapped->bytes() : std::span(*memory_);
  const std::shared_ptr<const void> owner = mapped ? std::shared_ptr<const void>(mapped) : memory_;
  Data table;
  for (const auto& [parameter, width, offset] : columns_) {
    table.emplace(parameter.name, Tensor(concatenated({rows_}, parameter.shape), type_,
                                         bytes.subspan(offset, rows_ * width), owner));
  }
  return table;
}

}  // namespace dubito
