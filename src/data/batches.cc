#include "data/batches.h"

#include "core/shape.h"

namespace dubito {
namespace {

Index batches_per_pass(Index rows, Index most_rows) {
  return rows <= most_rows ? 1 : divide_up(rows, most_rows);
}

}  // namespace

Index number_below(Index count, Key key) {
  return static_cast<Index>((__uint128_t{key.bits()} * static_cast<std::uint64_t>(count)) >> 64U);
}

// Fisher and Yates, inside out. std::shuffle differs between standard libraries.
void shuffle(std::span<const Index> items, Key key, std::span<Index> out) {
  for (Index i = 0; i < std::ssize(items); ++i) {
    const Index other = number_below(i + 1, key.with(i));
    out[i] = out[other];
    out[other] = items[i];
  }
}

Batches::Batches(std::vector<Index> rows, Index most_rows, Key key)
    : key_(key),
      per_pass_(batches_per_pass(std::ssize(rows), most_rows)),
      rows_(std::move(rows)),
      order_(rows_) {}

Index Batches::largest(Index rows, Index most_rows) {
  return divide_up(rows, batches_per_pass(rows, most_rows));
}

std::span<const Index> Batches::at(Index step) {
  if (per_pass_ > 1 && step / per_pass_ != pass_) {
    pass_ = step / per_pass_;
    shuffle(rows_, key_.with(pass_), order_);
  }
  const auto start = [&](Index batch) { return batch * std::ssize(order_) / per_pass_; };
  const Index batch = step % per_pass_;
  return std::span(order_).subspan(start(batch), start(batch + 1) - start(batch));
}

}  // namespace dubito
