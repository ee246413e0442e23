#include "readers/text/text_file.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "core/fail.h"
#include "core/text.h"

namespace dubito {
namespace {

using namespace std::string_view_literals;

/// How a file starts, and what that makes it.
struct Signature {
  std::string_view start;
  std::string_view meaning;
};

constexpr std::array<Signature, 5> byte_order_marks{{
    {"\xEF\xBB\xBF", ""},
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"},
}};

}  // namespace

TextFile::TextFile(const std::filesystem::path& path, std::string encoding)
    : file_(path), encoding_(std::move(encoding)) {
  append_bytes(waiting_, 16);
  for (const auto& [mark, marked] : byte_order_marks) {
    if (!waiting_.starts_with(mark)) continue;
    waiting_.erase(0, mark.size());
    encoding_ = marked;
    break;
  }
  if (encoding_.empty()) return;
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    fail("this system knows no encoding {}. `iconv -l` lists those that it does.",
         in_quotes(encoding_));
  }
  converter_.reset(converter);
}

std::size_t TextFile::append_bytes(std::string& text, std::size_t bytes) {
  const std::size_t start = text.size();
  text.resize(start + bytes);
  text.resize(start + file_.read(std::as_writable_bytes(std::span(text).subspan(start))));
  return text.size() - start;
}

bool TextFile::append_to(std::string& text, std::size_t bytes) {
  const std::size_t start = text.size();
  if (!converter_) {
    text += std::exchange(waiting_, {});
    append_bytes(text, bytes);
    return text.size() > start;
  }
  const bool has_ended = append_bytes(waiting_, bytes) < bytes;
  std::size_t unread = waiting_.size();
  std::size_t room = 4 * unread;
  text.resize(start + room);
  char* from = waiting_.data();
  char* to = text.data() + start;
  const std::size_t result =
      iconv(static_cast<iconv_t>(converter_.get()), &from, &unread, &to, &room);
  // EINVAL means that the rest of a character is still to come.
  if (result == static_cast<std::size_t>(-1) && (errno != EINVAL || has_ended)) {
    fail("{} is not {} text throughout, or is cut short. Save it again as UTF-8.", name(),
         printable(encoding_));
  }
  waiting_.erase(0, waiting_.size() - unread);
  text.resize(text.size() - room);
  return text.size() > start;
}

void TextFile::Close::operator()(void* converter) const {
  iconv_close(static_cast<iconv_t>(converter));
}

}  // namespace dubito
