#pragma once

#include <string_view>

namespace dubito {

/// Panels reflow into fewer columns and never shrink much. Only a wide table scrolls, by itself.
inline constexpr std::string_view style_sheet = R"css(
:root { color-scheme: only light; }
* { box-sizing: border-box; }
body { max-width: 1072px; margin: 0 auto; padding: 24px 16px 48px; background: #fff; color: #222;
  font: 15px/1.5 Helvetica, Arial, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 8px 0 12px; font-size: 26px; line-height: 1.25; }
h2 { margin: 36px 0 4px; padding-top: 14px; border-top: 1px solid #d5d9de; font-size: 20px; }
h3 { margin: 20px 0 6px; font-size: 15px; }
p { max-width: 52em; margin: 0 0 12px; color: #555; }
small { display: block; color: #666; font-size: 12px; font-weight: normal; line-height: 1.35; }
figure { margin: 0; }

dl { display: flex; flex-wrap: wrap; gap: 6px 32px; margin: 0; }
dt { color: #666; font-size: 12px; }
dd { margin: 0; }

.verdict { max-width: 56em; margin: 10px 0 0; padding: 0; list-style: none; }
.verdict li { position: relative; margin: 9px 0; padding-left: 30px; color: #444; }
.verdict b { color: #111; }
.verdict li::before { position: absolute; top: 1px; left: 0; width: 17px; height: 17px;
  border: 1.5px solid; border-radius: 50%; font-size: 12px; font-weight: bold; line-height: 18px;
  text-align: center; }
.good::before { content: "✓"; color: #0072b2; }
.doubtful::before { content: "!"; color: #9a6700; }
.bad::before { content: "✕"; color: #c24e00; }
.neutral::before { content: "i"; color: #666; }

.table { overflow-x: auto; margin: 8px 0; }
table { min-width: min(100%, 640px); border-collapse: collapse; font-size: 14px;
  font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: 5px 0 5px 20px; border-bottom: 1px solid #e6e8eb; text-align: right;
  vertical-align: baseline; }
td, th:has(.swatch) { white-space: nowrap; }
td span { color: #666; font-size: 12px; }
td b { text-decoration: underline 2px #0072b2; text-underline-offset: 3px; }
thead th { border-bottom-color: #888; font-size: 13px; line-height: 1.25; vertical-align: bottom; }
th:first-child { padding-left: 0; text-align: left; }
tbody th { font-weight: normal; }

.swatch { margin-right: 5px; vertical-align: -2px; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 0 0 6px; padding: 0;
  font-size: 13px; list-style: none; }
.panels { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(300px, 100%), 1fr));
  gap: 8px 12px; }
.few { grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)); max-width: 812px; }
.panels svg { width: 100%; max-width: 400px; height: auto; }

.images { display: grid; grid-template-columns: repeat(auto-fill, minmax(74px, 1fr)); gap: 10px;
  font-size: 13px; line-height: 1.35; }
.images img { display: block; width: 100%; margin-bottom: 4px; image-rendering: pixelated; }
.wrong { color: #b04700; }

@media screen and (max-width: 700px) {
  table { font-size: 13px; }
  th, td { padding-left: 12px; }
  td span { display: block; }
  th:first-child:has(.swatch) { position: sticky; left: 0; padding-right: 4px; background: #fff; }
}

@page { margin: 14mm; }
@media print {
  body { padding: 0; font-size: 12px; }
  h2 { margin-top: 20px; font-size: 16px; }
  h2, h3, p, .legend { break-after: avoid; }
  table, figure, .images, .panels svg, li { break-inside: avoid; }
  table, .legend { font-size: 11px; }
  thead th, td span, small { font-size: 10px; }
  th, td { padding: 3px 0 3px 8px; }
  td { white-space: normal; }
  .table { overflow: visible; }
  .panels { grid-template-columns: repeat(3, 1fr); gap: 0; }
  .few { grid-template-columns: repeat(2, 1fr); }
  .images { grid-template-columns: repeat(6, 1fr); gap: 8px; font-size: 10px; }
}
)css";

}  // namespace dubito
