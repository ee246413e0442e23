#include "inference/methods.h"

namespace dubito {

std::vector<MethodSpec> laplace_methods() { return {}; }

}  // namespace dubito
