add_executable(nnfuzz-bare bare.cpp)
target_link_libraries(nnfuzz-bare PRIVATE nnfuzz_options external::onnxruntime Threads::Threads)
