#include "graph/node.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "graph/op.h"

namespace dubito {
namespace {

std::vector<const Node*> loops_around(const Node& node) {
  constexpr std::size_t deepest = 8;
  if (node.op->starts_loop) return {&node};
  std::vector<const Node*> loops;
  for (const Value& input : node.inputs) {
    for (const Node* start : Node::of(input).loops) {
      if (std::ranges::count(loops, start) == 0) loops.push_back(start);
      if (loops.size() > deepest) fail("scan: loops nest more than {} deep.", deepest);
    }
  }
  if (node.op->ends_loop) std::erase(loops, &Node::of(node.inputs[0]));
  std::ranges::sort(loops);
  return loops;
}

}  // namespace

Index Type::size() const { return element_count(shape); }

std::vector<Index> Type::integers() const { return concatenated({per_row ? 1 : 0}, shape); }

Type Type::from_integers(std::span<const Index> integers) {
  if (integers.empty()) fail("a node lacks its type.");
  return {.shape = {integers.begin() + 1, integers.end()}, .per_row = integers[0] != 0};
}

Value::Value(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

const Shape& Value::shape() const { return node_->type.shape; }

bool Value::per_row() const { return node_->type.per_row; }

// Releases a chain of nodes in a loop: by recursion, a long one would overflow the stack.
Node::~Node() {
  thread_local std::vector<Value>* orphans = nullptr;
  if (orphans != nullptr) {
    for (Value& input : inputs) orphans->push_back(std::move(input));
    return;
  }
  std::vector<Value> pending = std::move(inputs);
  orphans = &pending;
  while (!pending.empty()) {
    const Value last = std::move(pending.back());
    pending.pop_back();
  }
  orphans = nullptr;
}

Value Node::make(const Op& op, std::vector<Value> inputs, Attributes attributes) {
  if (op.inputs != any_count && std::ssize(inputs) != op.inputs) {
    fail("{}: has {} inputs, but takes {}.", op.name, inputs.size(), op.inputs);
  }
  if (op.integers != any_count && std::ssize(attributes.integers) != op.integers) {
    fail("{}: has {} attributes, but takes {}.", op.name, attributes.integers.size(), op.integers);
  }
  auto node = std::make_shared<Node>();
  node->op = &op;
  node->inputs = std::move(inputs);
  node->attributes = std::move(attributes);
  node->type = op.infer(*node);
  if (node->type.size() == 0) {
    fail("{}: the shape {} has no elements.", op.name, to_string(node->type.shape));
  }
  node->loops = loops_around(*node);
  return Value(std::shared_ptr<const Node>(std::move(node)));
}

bool Node::any_input_per_row() const { return std::ranges::any_of(inputs, &Value::per_row); }

}  // namespace dubito
