# MPI is optional, and only the module dubito_mpi links it. The program loads that when a launcher
# has started it on several ranks, so no other run pays for MPI or needs it installed.
# -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves the module out.
if(SKBUILD OR CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()
set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "MPI's own C++ bindings are not used")
find_package(MPI 3 QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  return()
endif()

add_library(dubito_mpi MODULE src/ranks/mpi_module.cc)
target_include_directories(dubito_mpi PRIVATE src)
target_compile_features(dubito_mpi PRIVATE cxx_std_20)
target_compile_options(dubito_mpi PRIVATE ${dubito_warnings})
target_link_libraries(dubito_mpi PRIVATE MPI::MPI_CXX)
set_target_properties(dubito_mpi PROPERTIES
  OUTPUT_NAME dubito-mpi-${PROJECT_VERSION}
  PREFIX ""
  CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(dubito_program dubito_mpi)
install(TARGETS dubito_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/dubito)
