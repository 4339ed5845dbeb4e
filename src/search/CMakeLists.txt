nnfuzz_library(search PUBLIC nnfuzz_generator)
