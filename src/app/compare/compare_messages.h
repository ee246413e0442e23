#pragma once

#include "app/compare/run.h"
#include "ranks/payload.h"

/// How a cell runs on one rank while its desk is on another.
namespace dubito {

class Follower;

Letter brief_for(const CellOrder& order);

/// Runs the cell of each brief that the lead sends, until the follower is dismissed.
void serve_cells(const CompareCommand& command, const ComparePlan& plan, Follower& follower);

/// Does at the real desk what the cell did at its stand-in.
void replay(const Letter& news, CellDesk& desk);

}  // namespace dubito
