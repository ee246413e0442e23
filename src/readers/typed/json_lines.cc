#include "readers/typed/json_lines.h"

#include <nlohmann/json.hpp>
#include <set>
#include <unordered_map>

#include "core/fail.h"
#include "core/text.h"
#include "readers/text/splitter.h"

namespace dubito {
namespace {

/// Python writes a missing number as NaN, which JSON does not have.
std::string with_null_for_nan(std::string_view line) {
  std::string text;
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (!is_quoted && line.substr(i).starts_with("NaN")) {
      text += "null";
      i += 2;
      continue;
    }
    text += line[i];
    if (line[i] == '"') is_quoted = !is_quoted;
    if (line[i] == '\\' && i + 1 < line.size()) text += line[++i];
  }
  return text;
}

/// Passes on the cells of one object as it is parsed. A list is one cell, of its values as words.
class ObjectCells : public nlohmann::json_sax<nlohmann::json> {
 public:
  using Use = std::function<void(const std::string& name, std::string cell)>;

  explicit ObjectCells(Use use) : use_(std::move(use)) {}

  bool null() override { return value(""); }
  bool boolean(bool truth) override { return value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) override { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return value(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override {
    return value(with_plain_point(text));
  }
  bool string(std::string& text) override { return value(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(std::size_t /*size*/) override {
    if (lists_ == 0) prefixes_.push_back(prefixes_.empty() ? "" : name_ + '.');
    return prefixes_.size() <= deepest;
  }
  bool key(std::string& text) override {
    if (lists_ == 0) name_ = prefixes_.back() + text;
    return true;
  }
  bool end_object() override {
    if (lists_ == 0) prefixes_.pop_back();
    return true;
  }
  bool start_array(std::size_t /*size*/) override { return ++lists_ <= deepest && is_in_object(); }
  bool end_array() override { return --lists_ > 0 || value(std::exchange(list_, {})); }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr std::size_t deepest = 32;

  [[nodiscard]] bool is_in_object() const { return !prefixes_.empty(); }

  bool value(std::string text) {
    if (lists_ > 0) {
      list_.append(list_.empty() ? "" : " ").append(text);
    } else if (is_in_object()) {
      use_(name_, std::move(text));
    }
    return is_in_object();
  }

  Use use_;
  std::vector<std::string> prefixes_;
  std::string name_;
  std::size_t lists_ = 0;  ///< That are open.
  std::string list_;
};

class JsonLines : public TypedRows {
 public:
  JsonLines(std::string source, const std::function<MoreText()>& from_start,
            std::span<const std::string> expected)
      : source_(std::move(source)), more_(from_start()) {
    const auto add_name = [&](const std::string& name, const std::string& /*cell*/) {
      if (positions_.emplace(name, names_.size()).second) names_.push_back(name);
      if (std::ssize(names_) <= most_columns) return;
      fail("{} has over {}, the most that dubito reads.", source_, counted(most_columns, "key"));
    };
    while (next_line()) parse(add_name);
    // In a few lines, a key may be absent from all by chance.
    constexpr Index few_lines = 100;
    std::set<std::string> found;
    for (const std::string& name : names_) found.insert(case_folded(name));
    const auto is_found = [&](const std::string& name) {
      return found.contains(case_folded(name));
    };
    if (number_ <= few_lines + 1 && std::ranges::any_of(expected, is_found)) {
      for (const std::string& name : expected) {
        if (!is_found(name)) add_name(name, "");
      }
    }
    more_ = from_start();
    number_ = 0;
  }

  bool next(std::vector<std::string>& cells) override {
    if (!names_.empty()) {
      cells = std::exchange(names_, {});
      return true;
    }
    if (!next_line()) return false;
    cells.assign(line_.empty() ? 0 : positions_.size(), "");
    parse([&](const std::string& name, std::string cell) {
      if (const auto found = positions_.find(name); found != positions_.end())
        cells[found->second] = std::move(cell);
    });
    return true;
  }

 private:
  bool next_line() {
    constexpr std::size_t longest_line = 16U << 20U;
    ++number_;
    std::size_t end = text_.find('\n', unread_);
    while (end == std::string::npos) {
      text_.erase(0, std::exchange(unread_, 0));
      const std::size_t searched = text_.size();
      if (searched > longest_line)
        fail("{} line {} is over {} MiB long.", source_, number_, longest_line >> 20U);
      if (!more_(text_)) {
        if (text_.empty()) return false;
        text_ += '\n';
      }
      end = text_.find('\n', searched);
    }
    line_ = trimmed(std::string_view{text_}.substr(unread_, end - unread_));
    unread_ = end + 1;
    return true;
  }

  void parse(const ObjectCells::Use& use) const {
    ObjectCells cells(use);
    if (line_.empty() || nlohmann::json::sax_parse(with_null_for_nan(line_), &cells)) return;
    fail("{} line {} is not one whole JSON object{}. JSON Lines has one on each line.", source_,
         number_, is_utf8(line_) ? "" : " in UTF-8");
  }

  std::string source_;
  MoreText more_;
  std::string text_;
  std::size_t unread_ = 0;
  std::string_view line_;
  Index number_ = 0;
  std::vector<std::string> names_;  ///< Until they are passed on.
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace

std::unique_ptr<TypedRows> read_json_lines(std::string source,
                                           const std::function<MoreText()>& from_start,
                                           std::span<const std::string> expected) {
  return std::make_unique<JsonLines>(std::move(source), from_start, expected);
}

}  // namespace dubito
