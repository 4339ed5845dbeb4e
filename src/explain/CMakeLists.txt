find_package(Eigen3 CONFIG REQUIRED)
nnfuzz_library(explain PUBLIC nnfuzz_data nnfuzz_report nnfuzz_triage PRIVATE Eigen3::Eigen)
# Its matrices are small, and Eigen's vector code is slow to compile.
target_compile_definitions(nnfuzz_explain PRIVATE EIGEN_DONT_VECTORIZE)
