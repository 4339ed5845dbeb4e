nnfuzz_library(record PUBLIC nnfuzz_transform)
