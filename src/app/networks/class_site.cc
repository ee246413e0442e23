#include "app/networks/class_site.h"

#include "app/novelty/draw_lines.h"
#include "core/shape.h"
#include "ops/internal.h"

namespace dubito {

void add_class_site(Model& model, const Value& logits, const Encoding& encoding) {
  Value all = encoding.has_labels() ? with_unit_axis(logits) * counting_numbers(2) : logits;
  if (encoding.has_positions())
    all = all * with_unit_axis(model.input(Encoding::known_input, encoding.label_shape));
  model.random(Encoding::target_site, Categorical(all));
}

void forget_unknown_positions(PosteriorContents& contents) {
  if (!contents.encoding->has_positions()) return;
  substitute_in_outcome(contents,
                        {{Encoding::known_input, broadcast_to(1, contents.encoding->label_shape)}});
}

FitOptions suit_positions(FitOptions options, const Encoding& encoding) {
  constexpr Index many = 256;
  if (element_count(encoding.label_shape) <= many) return options;
  options.batch = options.batch.value_or(16);
  return options;
}

}  // namespace dubito
