nnfuzz_library(stats PUBLIC nnfuzz_base)
target_include_directories(nnfuzz_stats SYSTEM PRIVATE "${Boost_INCLUDE_DIR}")
