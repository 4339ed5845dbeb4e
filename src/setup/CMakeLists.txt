nnfuzz_library(setup PUBLIC nnfuzz_campaign nnfuzz_data)
