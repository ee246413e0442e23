# It lands beside the program dubito, and studies/posteriordb.py runs it.
dubito_user_program(posteriordb studies/posteriordb.cc)
target_link_libraries(posteriordb PRIVATE nlohmann_json::nlohmann_json)
