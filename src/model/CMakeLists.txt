nnfuzz_library(model PUBLIC nnfuzz_task nnfuzz_data)
