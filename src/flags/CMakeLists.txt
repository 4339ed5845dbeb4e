nnfuzz_library(flags PUBLIC nnfuzz_model nnfuzz_data PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
