#pragma once

#include <span>
#include <vector>

#include "core/words.h"
#include "graph/node.h"

namespace dubito {

/// A change to an image that may leave its target as it is.
enum class Augmentation { mirror, flip, shift, rotate, zoom };

inline WordTable<Augmentation> words_of(Augmentation /*any*/) {
  using enum Augmentation;
  return {{"mirror", mirror}, {"flip", flip}, {"shift", shift}, {"rotate", rotate}, {"zoom", zoom}};
}

/// In their own order, from their words or "none". Throws InputError, which names the option.
std::vector<Augmentation> augmentations_named(std::string_view option,
                                              const std::vector<std::string>& words);

/// A per-row image [height, width, channels], changed at random by each of `kinds`. The noise comes
/// from the step's key. It is for fitting: the result has no gradient, and no file may hold it.
Value augmented(const Value& image, std::span<const Augmentation> kinds);

std::vector<Value> without_augmentation(std::span<const Value> roots);

}  // namespace dubito
