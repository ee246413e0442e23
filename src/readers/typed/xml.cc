#include "readers/typed/xml.h"

#include <expat.h>

#include <algorithm>
#include <exception>
#include <memory>

namespace dubito {
namespace {

std::string_view local_name(std::string_view name) { return name.substr(name.rfind(':') + 1); }

struct XmlWalk {
  const XmlHandlers& handlers;
  XML_Parser parser;
  std::string text{};
  std::exception_ptr error{};

  /// An exception must not pass through Expat, which is C.
  template <class Action>
  static void run(void* data, const Action& action) {
    XmlWalk& walk = *static_cast<XmlWalk*>(data);
    try {
      if (!walk.error) action(walk);
    } catch (...) {
      walk.error = std::current_exception();
      XML_StopParser(walk.parser, XML_FALSE);
    }
  }

  static void open(void* data, const char* name, const char** attributes) {
    run(data, [&](XmlWalk& walk) {
      walk.text.clear();
      walk.handlers.open(local_name(name), XmlAttributes(attributes));
    });
  }
  static void close(void* data, const char* name) {
    run(data, [&](XmlWalk& walk) { walk.handlers.close(local_name(name), walk.text); });
  }
  static void add_text(void* data, const char* letters, int count) {
    run(data, [&](XmlWalk& walk) { walk.text.append(letters, count); });
  }
};

}  // namespace

std::string_view XmlAttributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == name) return pair[1];
  }
  return {};
}

bool parse_xml(std::span<const std::byte> bytes, const XmlHandlers& handlers) {
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XmlWalk walk{handlers, parser.get()};
  XML_SetUserData(parser.get(), &walk);
  XML_SetElementHandler(parser.get(), XmlWalk::open, XmlWalk::close);
  XML_SetCharacterDataHandler(parser.get(), XmlWalk::add_text);
  bool is_sound = true;
  do {
    const std::size_t count = std::min<std::size_t>(bytes.size(), 1U << 20U);
    is_sound = XML_Parse(parser.get(), reinterpret_cast<const char*>(bytes.data()),
                         static_cast<int>(count), count == bytes.size() ? 1 : 0) == XML_STATUS_OK;
    bytes = bytes.subspan(count);
  } while (is_sound && !bytes.empty());
  if (walk.error) std::rethrow_exception(walk.error);
  return is_sound;
}

}  // namespace dubito
