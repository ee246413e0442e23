#pragma once

#include "report/report.h"
#include "report/sections.h"

namespace dubito {

// These are empty unless the report is of one model of a table.

Section effects_section(const Report& report);
Section segments_section(const Report& report);

}  // namespace dubito
