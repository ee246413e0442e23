#pragma once

#include <string>
#include <vector>

#include "criticism/monitoring.h"
#include "report/findings/findings.h"

namespace dubito {

/// What `monitor` found, with what it takes to put that in words.
struct MonitorReport {
  std::string title;
  std::vector<std::pair<std::string, std::string>> facts{};
  Encoding encoding{};
  double level = 0.9;
  Monitoring found{};
};

/// As `"age"`, "novelty" or "the predictions".
std::string subject_of(const MonitorReport& report, const WatchedChange& watched);

/// As "above 52.5" or `"red"`.
std::string part_of(const MonitorReport& report, const WatchedChange& watched);

std::vector<Finding> findings(const MonitorReport& report);

std::string html_page(const MonitorReport& report);

}  // namespace dubito
