# Unlike the other benchmarks, this one times private layers.
add_executable(dubito_table_bench bench/tables/load.cc)
target_link_libraries(dubito_table_bench PRIVATE dubito_data dubito_posterior)
