find_package(Eigen3 CONFIG REQUIRED)
nnfuzz_library(generator PUBLIC nnfuzz_model nnfuzz_coverage nnfuzz_data
  PRIVATE Eigen3::Eigen)
# Its matrices are small, and Eigen's vector code is slow to compile.
target_compile_definitions(nnfuzz_generator PRIVATE EIGEN_DONT_VECTORIZE)
