#pragma once

#include "app/datasets/examples.h"

namespace dubito {

struct SkippedLines;

/// As for_each_chunk, for a table in a file or in memory.
void stream_table(const DataSource& source, Encoding encoding, const ChunkOptions& options,
                  const Console& console, const UseChunk& use);

/// Warns of a last line that was taken for totals, if there was one.
void warn_of_totals(const SkippedLines& skipped, const std::string& source, const Console& console);

}  // namespace dubito
