// A table in any dialect: read to fit on, and then streamed as if to predict.

#include <sstream>

#include "app/datasets/table_examples.h"
#include "app/datasets/training_set.h"
#include "harness.h"

namespace dubito {

void consume(std::string_view bytes) {
  std::ostringstream unread;
  const Console console{.out = unread, .err = unread};
  const FitCommand command{.data = {scratch().write("table.csv", bytes)}, .targets = {"1"}};
  const Dataset dataset = read_dataset(command);
  const std::string stored =
      encoding_to_json(dataset.encode({.training = dataset.rows}, console).encoding);

  // What a fit accepts, its model must hold.
  Encoding encoding;
  try {
    encoding = encoding_from_json(stored);
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
  stream_table(command.data, encoding, {.with_targets = true, .most_rows = 3}, console,
               [](const Examples& /*chunk*/) {});
}

}  // namespace dubito
