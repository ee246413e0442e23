#include "report/gallery.h"

#include <fmt/format.h>

#include "core/shape.h"
#include "report/drawing/png.h"
#include "report/markup.h"
#include "report/numbers.h"

namespace dubito {
namespace {

bool is_picture(const ImageCase& image) {
  return image.shape.size() == 3 && (image.shape[2] == 1 || image.shape[2] == 3) &&
         !image.pixels.empty() && element_count(image.shape) == std::ssize(image.pixels);
}

std::string caption_of(const Report& report, Index index) {
  const bool named = index >= 0 && index < std::ssize(report.classes);
  return escaped(named ? shortened(report.classes[index], 12) : std::to_string(index));
}

std::string image_html(const Report& report, const ImageCase& image) {
  const std::string truth = caption_of(report, image.label);
  const std::string correction =
      image.label == image.prediction
          ? ""
          : fmt::format(R"(<span class="wrong">actually {}</span>)", truth);
  return fmt::format(
      R"(<figure><img alt="An image of class {}" src="data:image/png;base64,{}">)"
      "<figcaption><b>{}</b><br>{} sure<small>row {}</small>{}</figcaption></figure>\n",
      truth, base64(png_file(image.shape, image.pixels)), caption_of(report, image.prediction),
      percent(image.confidence, 0), with_decimals(image.row + 1, 0), correction);
}

std::string strip_html(const Report& report, std::string_view title,
                       const std::vector<ImageCase>& images) {
  std::string html;
  for (const ImageCase& image : images) {
    if (is_picture(image)) html += image_html(report, image);
  }
  if (html.empty()) return "";
  return fmt::format("{}\n<div class=\"images\">\n{}</div>\n", text_element("h3", title), html);
}

}  // namespace

std::string gallery_html(const Report& report, const Assessment& assessment) {
  return strip_html(report, "Most certain", assessment.most_certain) +
         strip_html(report, "Least certain", assessment.least_certain);
}

}  // namespace dubito
