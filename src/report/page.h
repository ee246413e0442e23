#pragma once

#include <string>
#include <vector>

#include "report/findings/findings.h"
#include "report/sections.h"

namespace dubito {

/// What any report is made of. Every string but a section's images may be a user's text.
struct Page {
  std::string title;
  std::vector<std::pair<std::string, std::string>> facts;
  std::vector<Finding> verdict;
  std::vector<Section> sections;
};

/// One page that needs no other file, no script and no network.
std::string html_page(const Page& page);

}  // namespace dubito
