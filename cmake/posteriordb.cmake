# It lands beside the program dubito, and studies/posteriordb.py runs it.
dubito_user_program(posteriordb studies/posteriordb.cc studies/posteriordb_plain.cc
  studies/posteriordb_loops.cc)
set_target_properties(posteriordb PROPERTIES UNITY_BUILD ${DUBITO_UNITY_BUILD})
target_link_libraries(posteriordb PRIVATE nlohmann_json::nlohmann_json)
