#include "cli/program.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <iostream>
#include <memory>
#include <new>
#include <optional>

#include "app/ranked_commands.h"
#include "cli/arguments.h"
#include "cli/job.h"
#include "cli/launch.h"
#include "cli/progress_display.h"
#include "core/text.h"
#include "dubito/error.h"
#include "ranks/lead.h"

namespace dubito {
namespace {

enum class Status { done = 0, fault = 1, bad_input = 2, inference_failed = 3, interrupted = 130 };

std::atomic<bool> interrupted = false;
std::atomic<double> interrupted_at = 0;

bool signalled() { return interrupted; }

/// It is safe in a signal handler.
double seconds_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// The first signal only asks the work to stop, so that it can write a checkpoint. A later one ends
/// the program there and then. One that follows at once is an echo, as `timeout` sends.
void on_signal(int /*signal*/) {
  constexpr double echo_seconds = 1;
  if (!interrupted) {
    interrupted_at = seconds_now();
    interrupted = true;
  } else if (seconds_now() - interrupted_at > echo_seconds) {
    _exit(static_cast<int>(Status::interrupted));
  }
}

/// The system raises SIGBUS on a read from a page that a mapped file no longer has.
void on_lost_page(int signal, siginfo_t* cause, void* /*context*/) {
  if (cause->si_code != BUS_ADRERR) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  constexpr std::string_view message =
      "dubito: a file was overwritten or lost while it was in use. Run the command again.\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(Status::bad_input));
}

/// Without SA_RESTART, a signal also ends a wait for standard input.
void catch_signals() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // Unless under nohup.
  struct sigaction lost_page {};
  lost_page.sa_sigaction = on_lost_page;
  lost_page.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &lost_page, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // A write over the size limit then fails like any other.
}

std::optional<int> terminal_width() {
  const char* const kind = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (kind != nullptr && std::string_view(kind) == "dumb")) {
    return std::nullopt;
  }
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void run(const HelpText& notice, const Console& console) { console.print(notice.text); }

/// With a lead, this is rank 0 of a job.
void run_arguments(std::span<const std::string> arguments, ProgressDisplay& display,
                   const Launch& launch, Lead* lead) {
  const Invocation invocation = parse_arguments(arguments);
  const Console console{
      .out = std::cout,
      .err = std::cerr,
      .quiet = invocation.quiet,
      .show_progress = [&](const Progress& progress) { display.show(progress, seconds_now()); },
      .hide_progress = [&] { display.hide(); },
      .interrupted = [&] { return lead != nullptr ? lead->interrupted() : signalled(); }};
  const auto run_command = [&]<class Command>(const Command& command) {
    if constexpr (Spreads<Command>) {
      std::signal(SIGPIPE, SIG_IGN);  // A fit outlives whatever read its progress.
      if (lead != nullptr) return run(command, console, *lead);
      if (launch.under_a_rank) {
        console.warn(
            "This runs alone, since a rank of a parallel job started it. To spread it over that "
            "job, start it with exec or set DUBITO_MPI=1. To drop this warning, set DUBITO_MPI=0.");
      }
    }
    run(command, console);
  };
  std::visit(run_command, invocation.command);
}

/// Any layer's message may quote a path or a name, so each of its lines is made printable.
void print_error(std::string_view message) {
  std::string text = "dubito: ";
  for (std::size_t start = 0; start <= message.size();) {
    const std::size_t end = std::min(message.find('\n', start), message.size());
    text += printable(message.substr(start, end - start)) + '\n';
    start = end + 1;
  }
  std::cerr << text;  // In one write, so that other processes' lines cannot cut into it.
}

Status status_of(std::span<const std::string> arguments) {
  catch_signals();
  ProgressDisplay display(std::cerr, terminal_width());
  // These outlast the report: once the job is seen to end, its launcher may pass on no more.
  std::unique_ptr<Ranks> ranks;
  std::optional<Lead> lead;
  const auto report = [&](Status status, std::string message) {
    display.hide();
    // A signal also surfaces as a failed read or write.
    if (interrupted || (lead && lead->interrupted())) {
      status = Status::interrupted;
      message = interrupted ? "interrupted."
                            : fmt::format("rank {} was interrupted.", lead->interrupted_rank());
    }
    print_error(message);
    return status;
  };
  try {
    const Launch launch = can_spread(arguments) ? how_launched() : Launch();
    if (launch.ranks > 1) ranks = join_job(launch);
    if (ranks && ranks->rank() > 0) {
      follow(arguments, *ranks, signalled);
      return Status::done;
    }
    if (ranks) require_like_ranks(arguments, lead.emplace(*ranks, signalled));
    run_arguments(arguments, display, launch, lead ? &*lead : nullptr);
    return Status::done;
  } catch (const InferenceError& error) {
    return report(Status::inference_failed, error.what());
  } catch (const Error& error) {
    return report(Status::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return report(
        Status::bad_input,
        "out of memory. Try fewer rows, or a smaller --net, --keep, --chains or --draws.");
  } catch (const std::exception& error) {
    return report(Status::fault, std::string("a fault in dubito itself: ") + error.what());
  }
}

}  // namespace

int run_program(std::span<const std::string> arguments) {
  return static_cast<int>(status_of(arguments));
}

}  // namespace dubito
