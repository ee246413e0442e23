#include "inference/methods.h"

namespace dubito {

std::vector<MethodSpec> hamiltonian_methods() { return {}; }

}  // namespace dubito
