nnfuzz_library(flags PUBLIC nnfuzz_runtime nnfuzz_data PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
