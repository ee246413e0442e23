# fuzz/NAME_target.cc becomes the program fuzz_NAME. It needs clang, as the preset fuzz has.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS fuzz/*_target.cc)
foreach(source IN LISTS sources)
  string(REGEX REPLACE ".*/(.*)_target.cc" "fuzz_\\1" name ${source})
  add_executable(${name} ${source} fuzz/harness.cc)
  target_include_directories(${name} PRIVATE tests)
  target_link_libraries(${name} PRIVATE dubito_app dubito_capi)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()

# Tracing every comparison would slow the kernels tenfold, and guide nothing.
target_compile_options(dubito_kernels PRIVATE -fno-sanitize=fuzzer-no-link,undefined)
