nnfuzz_library(record PUBLIC nnfuzz_transform HOT opinion_layout.cpp search_state.cpp)
