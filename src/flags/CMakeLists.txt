nnfuzz_library(flags PUBLIC nnfuzz_runtime nnfuzz_data PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
# Nothing here is hot, and optimising the parsers is slow.
target_compile_options(nnfuzz_flags PRIVATE -Og)
