#include "app/export/known_cells.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "app/datasets/examples.h"
#include "core/fail.h"
#include "core/text.h"
#include "encoding/cells.h"
#include "encoding/features.h"

namespace dubito::exported {
namespace {

bool is_hash(const std::string& name) { return name.size() == 17 && name[0] == '#'; }

/// The ways in which a cell is likely to be spelled. CellReader says what each means.
std::vector<std::string> likely_spellings(const ColumnEncoding& column, const Encoding& encoding) {
  std::vector<std::string> stems = split("yes,no,y,n,true,false,t,f,1,0,na,n/a,nan,null", ',');
  std::ranges::remove_copy_if(column.categories, std::back_inserter(stems), is_hash);
  std::vector<std::string> all = split(",?,NaN,#N/A,<NA>,\\N", ',');
  all.insert(all.end(), encoding.missing.begin(), encoding.missing.end());
  for (const std::string& stem : stems) {
    const std::string lower = lower_case(stem);
    std::string upper = stem;
    for (char& letter : upper)
      letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    const std::string capitalised = stem.empty() ? stem : upper[0] + lower.substr(1);
    all.insert(all.end(), {stem, lower, upper, capitalised, stem + ".0"});
    if (const std::optional<double> number = parse_number(stem))
      all.push_back(fmt::format("{}", *number));
  }
  return all;
}

class CellCollector {
 public:
  explicit CellCollector(const Encoding& encoding) : encoding_(encoding), reader_(encoding) {
    known_.spellings.resize(encoding.columns.size());
    for (Index k = 0; k < std::ssize(encoding.columns); ++k) {
      if (!encoding.columns[k].reads_categories()) continue;
      for (const std::string& text : likely_spellings(encoding.columns[k], encoding))
        add_spelling(k, text);
    }
    if (encoding.units.columns.empty()) return;
    // A unit with no label has the key 0, which no row gives.
    for (Index number = 0; const std::uint64_t key : encoding.units.keys) {
      if (key != 0) numbers_.emplace(key, number);
      ++number;
    }
    try_every_level();
  }

  void read(const std::filesystem::path& names) {
    was_given_names_ = true;
    ChunkOptions options{.most_rows = 1 << 14, .with_cells = true};
    std::vector<Index> columns;
    for (Index k = 0; k < std::ssize(encoding_.columns); ++k) {
      if (!encoding_.columns[k].reads_categories()) continue;
      columns.push_back(k);
      options.copied.push_back(encoding_.columns[k].name);
    }
    std::ostringstream unheard;  // Its warnings are about predicting these rows.
    const Console console{unheard, unheard};
    const std::size_t width = encoding_.columns.size();
    for_each_chunk({names}, encoding_, options, console, [&](const Examples& chunk) {
      for (Index row = 0; row < chunk.rows(); ++row) {
        for (std::size_t i = 0; i < columns.size(); ++i)
          add_spelling(columns[i], chunk.copied[i].spelling(row));
        add_unit(std::span(chunk.cells).subspan(row * width, width));
      }
    });
  }

  KnownCells finish(std::vector<std::string>& warnings) && {
    const auto warn = [&](Index count, const char* noun, const std::string& columns) {
      if (count == 0) return;
      if (!was_given_names_) {
        fail(
            "the model holds {} of {} only as hashes, which ONNX cannot compute. To spell them "
            "out, pass the training table as --names.",
            counted(count, noun), columns);
      }
      warnings.push_back(
          fmt::format("--names lacks {} of {}, which the exported network takes for new.",
                      counted(count, noun), columns));
    };
    for (std::size_t k = 0; const ColumnEncoding& column : encoding_.columns) {
      std::set<double> levels;
      for (const auto& [text, value] : known_.spellings[k++]) {
        if (!std::isnan(value)) levels.insert(value);
      }
      warn(std::ssize(column.categories) - std::ssize(levels), "rare name", in_quotes(column.name));
    }
    std::vector<std::string> keys;
    keys.reserve(encoding_.units.columns.size());
    for (const Index k : encoding_.units.columns) keys.push_back(encoding_.columns[k].name);
    warn(std::ssize(numbers_) - std::ssize(known_.units), "unit", quoted_list(keys));
    return std::move(known_);
  }

 private:
  void add_spelling(Index column, const std::string& text) {
    const double value = reader_.value(column, text);
    if (value == -1 || !is_utf8(text)) return;
    known_.spellings[column][text] = value;
    // Other readers of CSV leave the space beside a separator in the cell.
    for (const std::string& padded : {' ' + text, text + ' '})
      known_.spellings[column].emplace(padded, value);
  }

  void add_unit(std::span<const double> values) {
    const auto found = numbers_.find(unit_key(encoding_.units.columns, values));
    if (found == numbers_.end() || known_.units.contains(found->second)) return;
    for (const Index k : encoding_.units.columns) known_.units[found->second].push_back(values[k]);
  }

  /// Finds the units that categories alone tell apart. Any column may also be missing.
  void try_every_level() {
    constexpr Index most_tries = 10'000'000;
    const auto choices = [&](Index k) { return 1 + std::ssize(encoding_.columns[k].categories); };
    Index tries = 1;
    for (const Index k : encoding_.units.columns) tries = std::min(tries * choices(k), most_tries);
    std::vector<double> values(encoding_.columns.size());
    for (Index i = 0; i < tries; ++i) {
      for (Index rest = i; const Index k : encoding_.units.columns) {
        const Index level = rest % choices(k) - 1;
        values[k] = level < 0 ? std::nan("") : static_cast<double>(level);
        rest /= choices(k);
      }
      add_unit(values);
    }
  }

  const Encoding& encoding_;
  CellReader reader_;
  std::map<std::uint64_t, Index> numbers_;  ///< Of the units, by their keys.
  KnownCells known_;
  bool was_given_names_ = false;
};

}  // namespace

KnownCells known_cells(const Encoding& encoding, const std::filesystem::path& names,
                       std::vector<std::string>& warnings) {
  for (const ColumnEncoding& column : encoding.columns) {
    if (!column.is_text()) continue;
    fail(
        "the column {} is free text, whose hashing cannot be exported to ONNX. Fit with --drop {}, "
        "or serve the model with the C runtime.",
        in_quotes(column.name), in_quotes(column.name));
  }
  CellCollector collector(encoding);
  try {
    if (!names.empty()) collector.read(names);
  } catch (const InputError& error) {
    fail("--names must be a table that predict can read, with all of the model's columns: {}",
         error.what());
  }
  return std::move(collector).finish(warnings);
}

}  // namespace dubito::exported
