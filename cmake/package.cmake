# The public library, dubito::dubito, and what `cmake --install` puts in place.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# It is shared, so that a program needs none of our dependencies' development files to use it.
add_library(dubito SHARED)
add_library(dubito::dubito ALIAS dubito)
foreach(layer IN LISTS dubito_layers)
  if(NOT layer MATCHES "^(app|cli)$")
    target_sources(dubito PRIVATE $<TARGET_OBJECTS:dubito_${layer}>)
    target_link_libraries(dubito PRIVATE dubito_${layer})
  endif()
endforeach()
target_include_directories(dubito INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(dubito INTERFACE cxx_std_20)

# Releases promise to keep source code working, not binaries, so each minor one has its own name.
set_target_properties(dubito PROPERTIES
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dubito)
set(version_file ${PROJECT_BINARY_DIR}/dubito-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)

install(TARGETS dubito_program)
install(TARGETS dubito EXPORT dubito INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/dubito TYPE INCLUDE)
install(EXPORT dubito NAMESPACE dubito:: FILE dubito-config.cmake DESTINATION ${package_folder})
install(FILES ${version_file} DESTINATION ${package_folder})
