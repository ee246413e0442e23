# It lands beside the program dubito, where studies/uci.py looks for it.
dubito_user_program(gal_protocol studies/gal_protocol.cc studies/uci_split.cc)
