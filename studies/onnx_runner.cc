// Prints an output of an ONNX file as dubito computes it, for studies/onnx_nodes.py.
// Usage: onnx_runner FILE.onnx INPUTS.npz OUTPUT

#include <fmt/format.h>

#include <cstdio>

#include "app/datasets/holdout_split.h"
#include "app/imported/frozen_rows.h"
#include "dubito/error.h"
#include "graph/leaves.h"
#include "onnx/network.h"
#include "readers/arrays/npz.h"

using namespace dubito;

int main(int count, char** words) try {
  if (count != 4) return 1;
  onnx::Feed feed{.inputs = onnx::signature_of(words[1], words[3]).inputs, .output = words[3]};
  std::vector<std::string> names;
  names.reserve(feed.inputs.size());
  for (const NamedInput& input : feed.inputs) names.push_back(input.name);
  const Arrays arrays = read_npz(words[2], /*with_y=*/false, names);
  feed.row = {packed_size(feed.inputs)};
  const onnx::Network network = onnx::import_file(words[1], feed);
  const Tensor rows = packed_rows(feed.inputs, arrays.named, every_row(arrays.rows()),
                                  ElementType::float32, arrays.source);
  const Tensor result = frozen_rows(network.frozen(network.output, variable("x", {feed.row, true})),
                                    {{"x", rows}}, 0, {.threads = 1}, [](Index /*done*/) {});
  for (Index i = 0; i < result.size(); ++i) fmt::print("{}\n", result[i]);
  return 0;
} catch (const InputError& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
