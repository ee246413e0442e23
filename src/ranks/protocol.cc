#include "ranks/protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/system/cores.h"
#include "dubito/error.h"
#include "storage/safetensors.h"

namespace dubito {

void send_mail(Ranks& ranks, int to, Mail mail) {
  const std::string subject = std::to_string(static_cast<int>(mail.subject));
  ranks.send(to, safetensors_bytes({.tensors = std::move(mail.letter.tensors),
                                    .metadata = {{"subject", subject},
                                                 {"errand", std::to_string(mail.errand)}}}));
}

std::optional<Mail> receive_mail(Ranks& ranks) {
  const std::optional<Message> message = ranks.receive(std::chrono::milliseconds(10));
  if (!message) return std::nullopt;
  TensorFile file = parse_safetensors(message->bytes);
  return Mail{.subject = static_cast<Subject>(std::stoi(file.metadata.at("subject"))),
              .errand = std::stoll(file.metadata.at("errand")),
              .letter = {std::move(file.tensors)},
              .from = message->from};
}

Letter failure_letter(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const InferenceError& error) {
  return Letter().add("diverged", error.what());
} catch (const Cancelled& error) {
  return Letter().add("cancelled", error.what());
} catch (const Error& error) {
  return Letter().add("refused", error.what());
} catch (const std::bad_alloc&) {
  return Letter().add("refused", "out of memory. Try fewer ranks or threads on each machine.");
} catch (const std::exception& error) {
  return Letter().add("fault", error.what());
}

std::exception_ptr failure_in(const Mail& mail) {
  const Letter& letter = mail.letter;
  const auto named = [&](const char* kind) {
    return fmt::format("rank {}: {}", mail.from, letter.text(kind));
  };
  using std::make_exception_ptr;
  if (letter.has("diverged")) return make_exception_ptr(InferenceError(letter.text("diverged")));
  if (letter.has("cancelled")) return make_exception_ptr(Cancelled(named("cancelled")));
  if (letter.has("refused")) return make_exception_ptr(InputError(named("refused")));
  if (letter.has("fault")) return make_exception_ptr(std::runtime_error(named("fault")));
  return nullptr;
}

int own_cores(const Ranks& ranks) { return default_threads(ranks.sharers()); }

}  // namespace dubito
