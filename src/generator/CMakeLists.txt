find_package(Eigen3 CONFIG REQUIRED)
nnfuzz_library(generator PUBLIC nnfuzz_stats nnfuzz_runtime nnfuzz_coverage nnfuzz_data nnfuzz_stats PRIVATE Eigen3::Eigen)
