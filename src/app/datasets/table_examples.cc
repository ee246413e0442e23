#include "app/datasets/table_examples.h"

#include <algorithm>

#include "app/datasets/column_roles.h"
#include "app/datasets/holdout_split.h"
#include "app/datasets/table_columns.h"
#include "core/fail.h"
#include "core/text.h"
#include "encoding/layout.h"
#include "encoding/rows.h"
#include "readers/text/amount_notation.h"
#include "table/column_choice.h"

namespace dubito {
namespace {

/// Encodes one table after another, and passes their rows on in chunks.
class TableStream {
 public:
  TableStream(const Encoding& encoding, const ChunkOptions& options, const Console& console,
              const UseChunk& use)
      : encoding_(encoding),
        options_(options),
        console_(console),
        use_(use),
        encoder_(encoding, options.type, options.with_cells) {}

  /// As many rows as keep a chunk of so many columns small.
  [[nodiscard]] Index most_rows(Index columns) const {
    constexpr Index most_cells = Index{1} << 21;
    const Index width = std::max(columns, encoding_.input_shape().front());
    return std::clamp<Index>(most_cells / width, 1, options_.most_rows);
  }

  /// `copied` has a cell for each of the table's rows. `weight` is the position of their weights.
  void pass_on(const Table& table, const std::vector<Column>& copied, std::optional<Index> weight) {
    std::vector<Index> all =
        options_.with_targets ? rows_with_target(encoding_, table) : every_row(table.rows());
    skipped_ += table.rows() - std::ssize(all);
    if (weight) {
      roles_.weights =
          read_weights(table, table.columns[*weight], all, MissingCells(encoding_.missing));
      std::erase_if(all, [&](Index row) { return roles_.weights[row] == 0; });
      weightless_ = weightless_.value_or(true) && all.empty();
    }
    const Index size = most_rows(0);
    for (Index first = 0; first < std::ssize(all); first += size) {
      use_(chunk_of(table, std::span(all).subspan(first, std::min(size, std::ssize(all) - first)),
                    copied));
      console_.throw_if_interrupted();
    }
    if (all.empty()) encoder_.encode(table, all);  // A missing column is an error even so.
  }

  void finish() const {
    if (weightless_.value_or(false)) fail("no row has both a target and a weight above zero.");
    warn_of_skipped_rows(skipped_, encoding_, console_);
    if (const std::string warning = encoder_.warning(); !warning.empty()) console_.warn(warning);
  }

 private:
  Examples chunk_of(const Table& table, std::span<const Index> rows,
                    const std::vector<Column>& copied) {
    auto [features, outside_training, cells] = encoder_.encode(table, rows);
    Examples chunk{.inputs = std::move(features),
                   .outside_training = std::move(outside_training),
                   .cells = std::move(cells)};
    if (options_.with_targets) chunk.targets = read_targets(encoding_, table, rows);
    roles_.annotate(chunk, rows);
    for (const Column& column : copied) {
      Column& copy = chunk.copied.emplace_back(column.name());
      for (const Index row : rows) copy.push_back(column.spelling(row));
    }
    return chunk;
  }

  const Encoding& encoding_;
  const ChunkOptions& options_;
  const Console& console_;
  const UseChunk& use_;
  RowEncoder encoder_;
  Index skipped_ = 0;
  RowRoles roles_;                  ///< Of the table that is being passed on.
  std::optional<bool> weightless_;  ///< If there are weights: whether none so far is above 0.
};

void rename_columns(Table& table, const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < names.size(); ++i) table.columns[i].rename(names[i]);
}

std::vector<Column> copies(const Table& table, const std::vector<Index>& positions) {
  std::vector<Column> columns;
  for (const Index position : positions) {
    Column& column = columns.emplace_back(table.columns[position]);
    if (column.name().empty()) column.rename(name_by_position(position));
  }
  return columns;
}

std::optional<Index> weight_position(const DataSource& source,
                                     const std::vector<std::string>& names,
                                     const std::string& table) {
  if (source.weight.empty()) return std::nullopt;
  return role_position(names, source.weight, "--weight", table);
}

void stream_file(const DataSource& source, const Encoding& encoding, const ChunkOptions& options,
                 const Console& console, TableStream& stream) {
  TableOptions table_options = source.table;
  table_options.missing = encoding.missing;
  TableReader reader(source.path, table_options, input_names(encoding));
  const std::vector<std::string> names = matched_names(reader, encoding, console);
  const std::vector<std::string>& shown = reader.has_header() ? reader.names() : names;
  const std::vector<Index> copied =
      choose_columns(shown, options.copied, "--copy", reader.source());
  const std::optional<Index> weight = weight_position(source, shown, reader.source());
  std::vector<Expectation> expected = expectations(names, encoding, options.with_targets);
  if (weight) expected[*weight].kind = Expectation::Kind::numbers;
  PlainValues values(table_options, reader.separator(), std::move(expected));
  const Index most_rows = stream.most_rows(reader.columns());
  for (bool more = true; more; console.throw_if_interrupted()) {
    Table table = reader.read(most_rows);
    more = table.rows() == most_rows;
    rename_columns(table, shown);
    const std::vector<Column> verbatim = copies(table, copied);
    rename_columns(table, names);
    values.rewrite(table);
    stream.pass_on(table, verbatim, weight);
  }
  if (const std::string warning = values.warning(); !warning.empty()) console.warn(warning);
  const SkippedLines& skipped = reader.skipped();
  if (skipped.titles > 0 && !reader.has_header()) {
    console.warn(fmt::format("passed over {} at the top of {}, as a title. Add a header if not.",
                             counted(skipped.titles, "line"), reader.source()));
  }
  warn_of_totals(skipped, reader.source(), console);
  if (skipped.empty_rows > 0 && !options.with_targets) {
    console.warn(fmt::format(
        "passed over {} within {}, from line {} on. An empty row gets no prediction.",
        counted(skipped.empty_rows, "empty row"), reader.source(), skipped.first_empty_row));
  }
}

}  // namespace

void stream_table(const DataSource& source, Encoding encoding, const ChunkOptions& options,
                  const Console& console, const UseChunk& use) {
  const std::vector<std::string>& missing = source.table.missing;
  encoding.missing.insert(encoding.missing.end(), missing.begin(), missing.end());
  TableStream stream(encoding, options, console, use);
  if (const Table* table = source.cells.get()) {
    const auto copied = choose_columns(table->names(), options.copied, "--copy", table->source);
    const auto expected = expectations(table->names(), encoding, options.with_targets);
    stream.pass_on(*with_plain_amounts(source.cells, {.missing = encoding.missing}, expected),
                   copies(*table, copied), weight_position(source, table->names(), table->source));
  } else {
    stream_file(source, encoding, options, console, stream);
  }
  stream.finish();
}

void warn_of_totals(const SkippedLines& skipped, const std::string& source,
                    const Console& console) {
  if (skipped.totals == 0) return;
  console.warn(fmt::format(
      "passed over line {} of {}, which seems to hold totals. If it is a row, move it up.",
      skipped.totals, source));
}

}  // namespace dubito
