#pragma once

#include <string>
#include <string_view>

/// Users' text, made safe and short enough for HTML and for the XML of an SVG file.
namespace dubito {

/// Printable, with the characters that XML forbids or that reverse a line spelled as \uNNNN.
std::string legible(std::string_view text);

/// Legible, and nothing but text within an element or a quoted attribute.
std::string escaped(std::string_view text);

/// About how wide Helvetica sets the text, in units of the font's size.
double text_width(std::string_view text);

/// Legible, and cut to that width with an ellipsis.
std::string shortened(std::string_view text, double width);

/// As `<tag>text</tag>`, escaped.
std::string text_element(std::string_view tag, std::string_view text);

}  // namespace dubito
