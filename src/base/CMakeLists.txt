nnfuzz_library(base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE absl::strings external::iconv external::utf8proc external::xxhash external::zstd
    yaml-cpp::yaml-cpp)
target_include_directories(nnfuzz_base SYSTEM PRIVATE "${Boost_INCLUDE_DIR}")
target_compile_definitions(nnfuzz_base PUBLIC NNFUZZ_VERSION="${PROJECT_VERSION}")
