#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "dubito/tensor.h"
#include "readers/typed/xml.h"
#include "readers/zip.h"

namespace dubito {

/// An Excel workbook: the parts of ECMA-376 that say what its cells hold.
class Workbook {
 public:
  struct Sheet {
    std::string name;
    std::string part;
    bool is_hidden = false;
  };
  struct Cell {
    Index row = 0;  ///< From 0, as is the column.
    Index column = 0;
    std::string text{};
    bool lacks_result = false;  ///< Of its formula.
  };

  /// Throws InputError if the archive is no workbook.
  explicit Workbook(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return archive_.name(); }
  [[nodiscard]] const std::vector<Sheet>& sheets() const { return sheets_; }

  /// Those that are not empty, row by row. A date is spelled as in ISO 8601.
  [[nodiscard]] std::vector<Cell> cells(const Sheet& sheet) const;

 private:
  struct RichText;
  class SheetReader;

  /// What a number's format makes of it.
  struct Style {
    enum class Kind { number, percent, date, time } kind = Kind::number;
    std::size_t digits = 0;  ///< To which it is padded with zeros, as a postcode is.
  };

  static Style style_of(std::string_view format);
  void parse(const std::string& part, const XmlHandlers& handlers) const;
  void read_strings(const std::string& part);
  void read_styles(const std::string& part);

  ZipArchive archive_;
  std::vector<Sheet> sheets_;
  std::vector<std::string> strings_;
  std::vector<Style> styles_;
  double day_of_1970_ = 25'569;
};

}  // namespace dubito
