#include "cli/table_values.h"

#include <map>

#include "cli/values.h"
#include "core/fail.h"
#include "core/text.h"
#include "readers/text/splitter.h"

namespace dubito {

char separator_value(const std::string& text) {
  const std::map<std::string, char> by_name{{"comma", ','},        {"semicolon", ';'},
                                            {"tab", '\t'},         {"\\t", '\t'},
                                            {"spaces", by_spaces}, {"space", by_spaces}};
  if (const auto found = by_name.find(text); found != by_name.end()) return found->second;
  if (text.size() != 1 || !is_utf8(text) || text.find_first_of("\"\r\n") == 0) {
    fail("--separator is {}, but must be comma, semicolon, tab, spaces or one sign such as |.",
         in_quotes(text));
  }
  return text.front();
}

Index header_value(const std::string& text) {
  return text == "0" || text == "none" ? 0 : count_value("--header", text);
}

}  // namespace dubito
