#pragma once

#include "dubito/fit.h"
#include "dubito/model.h"
#include "posterior/contents.h"

namespace dubito {

/// Declares the target, of those logits. Several labels have one logit each. A position whose class
/// is unknown gets equal logits, and so teaches nothing.
void add_class_site(Model& model, const Value& logits, const Encoding& encoding);

/// Makes a fitted posterior predict every position.
void forget_unknown_positions(PosteriorContents& contents);

/// The options, with batches that suit rows of many positions.
FitOptions suit_positions(FitOptions options, const Encoding& encoding);

}  // namespace dubito
