# The build environment with the CUDA build of LibTorch, for training with --device cuda:
#   NNFUZZ_ENVIRONMENT=environment-cuda.yml ./dev build
# Inference on a GPU needs no such build, only the onnxruntime-gpu package.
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
  - onnxruntime-cpp=1.24.2=*cpu  # only for its C header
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
  - zstd
  - libsqlite
  - xxhash
  - cli11
  - fmt
  - nlohmann_json
  - tomlplusplus
  - pugixml
  - yaml-cpp
  - pip
  - pip:
      - onnxruntime>=1.20
  # part: test
  - gtest
