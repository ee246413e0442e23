#include <fmt/format.h>

#include <array>

#include "report/findings/findings.h"
#include "report/markup.h"
#include "report/report.h"
#include "report/sections.h"
#include "report/style_sheet.h"

namespace dubito {
namespace {

/// Should a user's text ever get through as markup, it could still run and fetch nothing.
constexpr std::string_view content_policy =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'";

std::string facts_html(const Report& report) {
  std::string html;
  for (const auto& [name, value] : report.facts) {
    html += fmt::format("<div>{}{}</div>\n", text_element("dt", name), text_element("dd", value));
  }
  return html.empty() ? "" : "<dl>\n" + html + "</dl>\n";
}

std::string verdict_html(const Report& report) {
  constexpr std::array<std::string_view, 4> tones{"good", "doubtful", "bad", "neutral"};
  std::string html = "<section>\n<h2>Verdict</h2>\n<ul class=\"verdict\">\n";
  for (const Finding& finding : findings(report)) {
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
  std::string body = facts_html(report) + verdict_html(report);
  for (const Section& section : sections(report)) body += section_html(section);
  const std::string title = shortened(report.title, 60);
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
