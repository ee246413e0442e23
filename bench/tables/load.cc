// Times the loading of a table as `dubito fit` does it, on one core and in processor time.
// Usage: dubito_table_bench [numbers|precise|commas|mixed ROWS]
// With no arguments it runs each kind on 100,000 and on 1,000,000 rows.

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "core/key.h"
#include "encoding/learn/learn.h"
#include "encoding/learn/target.h"
#include "encoding/rows.h"
#include "readers/text/table_load.h"

namespace {

using namespace dubito;  // NOLINT(google-build-using-namespace)

constexpr int columns = 20;

/// `numbers` have 7 digits, `precise` ones 17, and `commas` are as a German spreadsheet saves them.
/// `mixed` has 4 columns of categories, 4 of whole numbers and 1 of dates among its numbers.
std::string cell_of(std::string_view kind, Key key, int column) {
  const double number = static_cast<double>(key.bits() >> 11U) * 0x1p-53 * 2000 - 1000;
  if (kind == "precise") return fmt::format("{}", number);
  if (kind == "mixed" && column < 4) return fmt::format("group {}", key.bits() % 12);
  if (kind == "mixed" && column < 8) return fmt::format("{}", key.bits() % 5000);
  if (kind == "mixed" && column == 8) {
    return fmt::format("2024-{:02}-{:02}", 1 + key.bits() % 12, 1 + key.bits() / 12 % 28);
  }
  std::string cell = fmt::format("{:.4f}", number);
  if (kind == "commas") std::ranges::replace(cell, '.', ',');
  return cell;
}

void write_table(const std::filesystem::path& path, std::string_view kind, Index rows) {
  std::ofstream file(path);
  for (Index row = -1; row < rows; ++row) {
    std::string line;
    for (int column = 0; column < columns; ++column) {
      line += row < 0 ? fmt::format("c{}", column) : cell_of(kind, Key(row).with(column), column);
      line += column + 1 == columns ? '\n' : kind == "commas" ? ';' : ',';
    }
    file << line;
  }
}

double seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024;
}

struct Costs {
  double load_seconds = 0;
  double load_bytes = 0;
  double all_seconds = 0;  ///< With learning the encoding, and encoding every row.
  double all_bytes = 0;
};

Costs measure(const std::filesystem::path& path) {
  const double memory_before = peak_bytes();
  const double start = seconds();
  TableReader reader(path);
  const Table table = load_table(reader, {});
  Costs costs{.load_seconds = seconds() - start, .load_bytes = peak_bytes() - memory_before};

  const Encoding target = learn_target(table, {.columns = {std::to_string(columns)}});
  const std::vector<Index> rows = rows_with_target(target, table);
  const Encoding encoding = learn_columns(target, table, rows).encoding;
  RowEncoder(encoding, ElementType::float32).encode(table, rows);
  costs.all_seconds = seconds() - start;
  costs.all_bytes = peak_bytes() - memory_before;
  return costs;
}

/// In a process of its own, which starts with no peak of memory and no pages to reuse.
Costs measure_apart(const std::filesystem::path& path) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot open a pipe");
  Costs costs;
  if (fork() == 0) {
    costs = measure(path);
    _exit(write(ends[1], &costs, sizeof costs) == sizeof costs ? 0 : 1);
  }
  close(ends[1]);
  const bool is_whole = read(ends[0], &costs, sizeof costs) == sizeof costs;
  close(ends[0]);
  wait(nullptr);
  if (!is_whole) throw std::runtime_error("the measurement failed");
  return costs;
}

/// Times are the best of three. The parsed size counts 8 bytes for each cell.
void run(std::string_view kind, Index rows) {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("dubito-{}.csv", getpid());
  write_table(path, kind, rows);
  const double megabytes = static_cast<double>(file_size(path)) / 1e6;
  Costs best = measure_apart(path);
  for (int round = 1; round < 3; ++round) {
    const Costs costs = measure_apart(path);
    best.load_seconds = std::min(best.load_seconds, costs.load_seconds);
    best.all_seconds = std::min(best.all_seconds, costs.all_seconds);
  }
  std::filesystem::remove(path);
  const auto parsed = static_cast<double>(rows * columns * sizeof(double));
  std::cout << fmt::format("| {} | {} | {:.0f} | {:.3f} | {:.0f} | {:.2f} | {:.3f} | {:.2f} |",
                           kind, rows, megabytes, best.load_seconds, megabytes / best.load_seconds,
                           best.load_bytes / parsed, best.all_seconds, best.all_bytes / parsed)
            << std::endl;
}

}  // namespace

int main(int count, char** arguments) try {
  std::cout << "| Kind | Rows | MB | Load, s | MB/s | Peak over parsed size | With encoding, s | "
               "Its peak |\n|---|---|---|---|---|---|---|---|"
            << std::endl;
  if (count == 3) {
    run(arguments[1], std::stoll(arguments[2]));
    return 0;
  }
  for (const char* kind : {"numbers", "precise", "commas", "mixed"}) {
    for (const Index rows : {100'000, 1'000'000}) run(kind, rows);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
