find_path(torch_INCLUDE_DIR ATen/core/Tensor.h REQUIRED)
add_library(nnfuzz_torch INTERFACE)
target_include_directories(nnfuzz_torch SYSTEM INTERFACE "${torch_INCLUDE_DIR}")
# No symbol of libtorch is named, but loading it is what registers a CUDA build's kernels.
target_link_options(nnfuzz_torch INTERFACE "LINKER:--no-as-needed")
foreach(library torch torch_cpu c10)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  target_link_libraries(nnfuzz_torch INTERFACE "${${library}_LIBRARY}")
endforeach()

nnfuzz_library(learn PUBLIC nnfuzz_flags nnfuzz_setup
  PRIVATE nnfuzz_torch TEST nnfuzz_torch ONNX::onnx protobuf::libprotobuf PRECOMPILE torch/aten.h)
nnfuzz_program(nnfuzz-learn nnfuzz_learn nnfuzz_cli)

# Only torch/ includes LibTorch, so in a unity build it is a unit of its own.
set_target_properties(nnfuzz_learn PROPERTIES UNITY_BUILD_MODE GROUP)
file(GLOB plain CONFIGURE_DEPENDS *.cpp commands/*.cpp)
file(GLOB torch CONFIGURE_DEPENDS torch/*.cpp)
set_source_files_properties(${plain} PROPERTIES UNITY_GROUP plain)
set_source_files_properties(${torch} PROPERTIES UNITY_GROUP torch)
