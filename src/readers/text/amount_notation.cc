#include "readers/text/amount_notation.h"

#include "table/amount_columns.h"
#include "table/amounts.h"
#include "table/column_choice.h"

namespace dubito {

using Kind = Expectation::Kind;

bool is_read_as_amounts(const Column& column, const Expectation& expected,
                        const MissingCells& missing) {
  if (expected.kind == Kind::numbers) return has_any_amount(column);
  return expected.kind == Kind::anything && holds_amounts(column, missing);
}

BareDigits without_units(const Column& amounts, const MissingCells& missing) {
  BareDigits bare{Column(amounts.name())};
  for (Index row = 0; row < amounts.size(); ++row) {
    const std::string_view cell = amounts[row];
    const std::optional<Amount> amount =
        missing.has_spelling(cell) ? std::nullopt : split_amount(cell);
    if (amount) {
      bare.column.push_back((amount->is_negative ? "-" : "") + std::string(amount->digits));
      bare.has_multipliers = bare.has_multipliers || !amount->multiplier.empty();
    } else {
      bare.column.push_back(cell);
    }
  }
  return bare;
}

Column with_plain_amounts(const Column& amounts, DecimalMark mark, const MissingCells& missing) {
  Column plain(amounts.name());
  for (Index row = 0; row < amounts.size(); ++row) {
    const std::string_view cell = amounts[row];
    if (missing.has_spelling(cell)) {
      plain.push_back(cell);
    } else {
      plain.push_back(parse_number(cell, mark) ? plain_spelling(cell, mark)
                                               : with_plain_digits(cell, mark));
    }
  }
  return plain;
}

std::shared_ptr<const Table> with_plain_amounts(std::shared_ptr<const Table> table,
                                                const TableOptions& options,
                                                std::vector<Expectation> expected) {
  const MissingCells missing(options.missing);
  if (expected.empty()) {
    expected.resize(table->columns.size());
    for (const auto* chosen : {&options.dropped, &options.as_categories}) {
      const char* const flag = chosen == &options.dropped ? "--drop" : "--as-category";
      for (const Index position : choose_columns(table->names(), *chosen, flag, table->source)) {
        expected[position].kind = Kind::verbatim;
      }
    }
  }
  bool has_amounts = false;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (is_read_as_amounts(table->columns[i], expected[i], missing)) {
      has_amounts = true;
    } else {
      expected[i].kind = Kind::verbatim;
    }
  }
  if (!has_amounts) return table;
  Table plain = *table;
  PlainValues(options, ',', std::move(expected)).rewrite(plain);
  return std::make_shared<const Table>(std::move(plain));
}

}  // namespace dubito
