#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace dubito {

/// Names here are without their namespaces.
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}

  /// Empty if it is absent.
  std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

struct XmlHandlers {
  std::function<void(std::string_view name, const XmlAttributes& attributes)> open;
  /// With the text since the last tag.
  std::function<void(std::string_view name, const std::string& text)> close =
      [](std::string_view /*name*/, const std::string& /*text*/) {};
};

/// Goes through a document with Expat. Returns false if it is not well formed.
[[nodiscard]] bool parse_xml(std::span<const std::byte> bytes, const XmlHandlers& handlers);

}  // namespace dubito
