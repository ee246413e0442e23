set(CMAKE_CXX_EXTENSIONS OFF)
set(dubito_warnings -Wall -Wextra -Wshadow)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ 12 raises these falsely inside fmt 9 and its own std::string.
  list(APPEND dubito_warnings -Wno-stringop-overflow -Wno-restrict)
endif()

# dubito_layer(NAME [ON layer...] [LIBRARIES target...])
#
# Builds src/NAME as the private library dubito_NAME, and adds NAME to the list dubito_layers.
function(dubito_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "ON;LIBRARIES")
  list(TRANSFORM layer_ON PREPEND dubito_)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/(main|mpi_module)\\.cc$")
  add_library(dubito_${name} STATIC ${sources})
  target_include_directories(dubito_${name} PUBLIC include src)
  target_compile_features(dubito_${name} PUBLIC cxx_std_20)
  target_link_libraries(dubito_${name} PUBLIC ${layer_ON} ${layer_LIBRARIES})

  # Contraction would let the compiler's choice of fused multiply-adds change the results.
  target_compile_options(dubito_${name} PUBLIC ${dubito_warnings} -ffp-contract=off)

  # The same objects serve the program and the shared library, and still inline each other.
  set_target_properties(dubito_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(dubito_${name} PRIVATE -fno-semantic-interposition)

  # Parsing the standard library is half the cost of a small file. The kernels have their own flags.
  if(name STREQUAL core)
    target_precompile_headers(dubito_core PRIVATE <fmt/format.h> <algorithm> <cmath> <filesystem>
      <functional> <map> <memory> <numeric> <optional> <span> <unordered_map> <variant>)
  elseif(NOT name STREQUAL kernels)
    target_precompile_headers(dubito_${name} REUSE_FROM dubito_core)
  endif()

  set(dubito_layers ${dubito_layers} ${name} PARENT_SCOPE)
endfunction()
