#include "report/page.h"

#include <fmt/format.h>

#include <array>

#include "report/markup.h"
#include "report/style_sheet.h"

namespace dubito {
namespace {

/// Should a user's text ever get through as markup, it could still run and fetch nothing.
constexpr std::string_view content_policy =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'";

std::string facts_html(const Page& page) {
  std::string html;
  for (const auto& [name, value] : page.facts) {
    html += fmt::format("<div>{}{}</div>\n", text_element("dt", name), text_element("dd", value));
  }
  return html.empty() ? "" : "<dl>\n" + html + "</dl>\n";
}

std::string verdict_html(const Page& page) {
  constexpr std::array<std::string_view, 4> tones{"good", "doubtful", "bad", "neutral"};
  std::string html = "<section>\n<h2>Verdict</h2>\n<ul class=\"verdict\">\n";
  for (const Finding& finding : page.verdict) {
    html += fmt::format("<li class=\"{}\">{} {}</li>\n",
                        tones.at(static_cast<std::size_t>(finding.tone)),
                        text_element("b", finding.claim), escaped(finding.evidence));
  }
  return html + "</ul>\n</section>\n";
}

std::string section_html(const Section& section) {
  std::string body = section.chart.panels.empty() ? "" : chart_html(section.chart);
  for (const Grid& table : section.tables) body += grid_html(table);
  body += section.images_html;
  if (body.empty()) return "";
  return fmt::format("<section>\n{}\n{}\n{}</section>\n", text_element("h2", section.title),
                     text_element("p", section.guide), body);
}

}  // namespace

std::string html_page(const Report& report) {
  return html_page(Page{report.title, report.facts, findings(report), sections(report)});
}

std::string html_page(const Page& page) {
  std::string body = facts_html(page) + verdict_html(page);
  for (const Section& section : page.sections) body += section_html(section);
  const std::string title = shortened(page.title, 60);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
{}
<style>{}</style>
</head>
<body>
{}
{}</body>
</html>
)",
                     content_policy, text_element("title", title), style_sheet,
                     text_element("h1", title), body);
}

}  // namespace dubito
