#pragma once

#include <string>

#include "report/report.h"

namespace dubito {

/// The most and the least certain images as HTML, or nothing if there are none.
std::string gallery_html(const Report& report, const Assessment& assessment);

}  // namespace dubito
