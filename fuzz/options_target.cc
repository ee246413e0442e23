// The small languages of flags: a list of layers, and a file of splits.

#include <string>

#include "app/datasets/test_splits.h"
#include "app/networks/network.h"
#include "harness.h"

namespace dubito {

void consume(std::string_view bytes) {
  if (bytes.empty() || bytes[0] < 'a') {
    read_splits(scratch().write("splits", bytes), {.all_rows = 12, .rows = {0, 1, 2, 4, 5, 9, 11}});
    return;
  }
  const Encoding encoding{.kind = Encoding::Kind::images,
                          .image_shape = {12, 14, 3},
                          .targets = {{"label"}},
                          .classes = {"a", "b"}};
  build_model(encoding, Network::parse(std::string(bytes)), {});
}

}  // namespace dubito
