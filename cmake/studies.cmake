# It lands beside the program dubito, where studies/uci.py looks for it.
dubito_user_program(gal_protocol studies/gal_protocol.cc studies/uci_split.cc)

add_executable(onnx_runner studies/onnx_runner.cc)
target_link_libraries(onnx_runner PRIVATE dubito_app)
