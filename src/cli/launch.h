#pragma once

#include <memory>

#include "ranks/ranks.h"

namespace dubito {

/// How this process was started, as a launcher's environment variables tell it.
struct Launch {
  int ranks = 1;  ///< Of the job that it must join. With 1, it runs alone.

  /// It runs alone because it is no rank, but was started by one: a script, a shell or a program.
  bool under_a_rank = false;
};

/// Throws InputError if DUBITO_MPI has no valid value.
Launch how_launched();

/// Loads the MPI module that was built with this program, and joins the job. Throws InputError if
/// there is none, or MPI does not see the launcher's ranks.
std::unique_ptr<Ranks> join_job(const Launch& launch);

}  // namespace dubito
