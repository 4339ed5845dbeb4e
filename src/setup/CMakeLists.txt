nnfuzz_library(setup PUBLIC nnfuzz_campaign nnfuzz_data nnfuzz_stats)
# Its time goes into the models, and optimising it is slow.
target_compile_options(nnfuzz_setup PRIVATE -Og)
