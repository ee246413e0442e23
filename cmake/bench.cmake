# The benchmarks see the private layers: to count leapfrog steps, and to time the loading of tables.
file(GLOB sources CONFIGURE_DEPENDS bench/*.cc)
add_executable(dubito_bench ${sources})
target_link_libraries(dubito_bench PRIVATE dubito_inference)
set_source_files_properties(bench/peak.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

add_executable(dubito_table_bench bench/tables/load.cc)
target_link_libraries(dubito_table_bench PRIVATE dubito_readers dubito_encoding)
