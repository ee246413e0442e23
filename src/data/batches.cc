#include "data/batches.h"

#include <algorithm>
#include <numeric>

#include "core/shape.h"

namespace dubito {
namespace {

Index batches_per_pass(Index rows, Index most_rows) {
  return rows <= most_rows ? 1 : divide_up(rows, most_rows);
}

}  // namespace

Batches::Batches(Index rows, Index most_rows, Key key)
    : key_(key), per_pass_(batches_per_pass(rows, most_rows)), order_(rows) {
  std::iota(order_.begin(), order_.end(), 0);
}

Index Batches::largest(Index rows, Index most_rows) {
  return divide_up(rows, batches_per_pass(rows, most_rows));
}

std::span<const Index> Batches::at(Index step) {
  if (per_pass_ > 1 && step / per_pass_ != pass_) shuffle(step / per_pass_);
  const auto start = [&](Index batch) { return batch * std::ssize(order_) / per_pass_; };
  const Index batch = step % per_pass_;
  return std::span(order_).subspan(start(batch), start(batch + 1) - start(batch));
}

// Fisher and Yates, inside out. std::shuffle differs between standard libraries.
void Batches::shuffle(Index pass) {
  pass_ = pass;
  const Key key = key_.with(pass);
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const auto other = static_cast<std::size_t>((__uint128_t{key.with(i).bits()} * (i + 1)) >> 64U);
    order_[i] = order_[other];
    order_[other] = static_cast<Index>(i);
  }
}

}  // namespace dubito
