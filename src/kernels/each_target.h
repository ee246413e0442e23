// Compiles the file named by HWY_TARGET_INCLUDE once for each target, in that target's namespace.
// Include it first. Like the *-inl.h headers, it is read again for each target.

#include "kernels/targets.h"
// The choice of targets has to precede Highway.
#include <hwy/foreach_target.h>
