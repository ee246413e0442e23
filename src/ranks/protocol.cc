#include "ranks/protocol.h"

#include <fmt/format.h>

#include <chrono>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/system/cores.h"
#include "dubito/error.h"
#include "storage/safetensors.h"

namespace dubito {

void send_envelope(Ranks& ranks, int to, Envelope envelope) {
  const std::string kind = std::to_string(static_cast<int>(envelope.kind));
  ranks.send(to, safetensors_bytes(
                     {.tensors = std::move(envelope.payload.tensors),
                      .metadata = {{"subject", kind}, {"errand", std::to_string(envelope.item)}}}));
}

std::optional<Envelope> receive_envelope(Ranks& ranks) {
  const std::optional<Message> message = ranks.receive(std::chrono::milliseconds(10));
  if (!message) return std::nullopt;
  TensorFile file = parse_safetensors(message->bytes);
  return Envelope{.kind = static_cast<MessageKind>(std::stoi(file.metadata.at("subject"))),
                  .item = std::stoll(file.metadata.at("errand")),
                  .payload = {std::move(file.tensors)},
                  .from = message->from};
}

Payload failure_payload(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const InferenceError& error) {
  return Payload().add("diverged", error.what());
} catch (const Cancelled& error) {
  return Payload().add("cancelled", error.what());
} catch (const Error& error) {
  return Payload().add("refused", error.what());
} catch (const std::bad_alloc&) {
  return Payload().add("refused", "out of memory. Try fewer ranks or threads on each machine.");
} catch (const std::exception& error) {
  return Payload().add("fault", error.what());
}

std::exception_ptr failure_in(const Envelope& envelope) {
  const Payload& payload = envelope.payload;
  const auto named = [&](const char* kind) {
    return fmt::format("rank {}: {}", envelope.from, payload.text(kind));
  };
  using std::make_exception_ptr;
  if (payload.has("diverged")) return make_exception_ptr(InferenceError(payload.text("diverged")));
  if (payload.has("cancelled")) return make_exception_ptr(Cancelled(named("cancelled")));
  if (payload.has("refused")) return make_exception_ptr(InputError(named("refused")));
  if (payload.has("fault")) return make_exception_ptr(std::runtime_error(named("fault")));
  return nullptr;
}

int own_cores(const Ranks& ranks) { return default_threads(ranks.sharers()); }

}  // namespace dubito
