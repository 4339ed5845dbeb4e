# The build environment with the CUDA builds of ONNX Runtime and LibTorch, for --device cuda:
#   NNFUZZ_ENVIRONMENT=environment-cuda.yml ./dev build
# The tests and linters run in environment.yml. onnx stands in for libonnx, whose protobuf is
# newer than this LibTorch's.
name: nnfuzz-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  # part: fuzz
  - cxx-compiler
  - cmake
  - ninja
  - ccache
  - onnxruntime-cpp=1.26.0=*cuda*
  - onnx=1.21
  - python=3.11
  - libtorch=2.10.0=cuda*
  - eigen
  - libboost-headers
  - libabseil
  - giflib
  - libarchive
  - libhwy
  - libiconv
  - libjpeg-turbo
  - libpng
  - libtiff
  - libutf8proc
  - libwebp-base
  - libzip
  - zlib
  - libsqlite
  - xxhash
  - cli11
  - fmt
  - nlohmann_json
  - tomlplusplus
  - pugixml
  - yaml-cpp
  # part: test
  - gtest
