# Everything that builds, tests and packages nnfuzz. `./dev` creates it on first use.
name: nnfuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - cxx-compiler
  - cmake
  - ninja
  - ccache
  - pkg-config
  - clang-tools=22
  - clang-22  # the headers that clang-tidy needs
  # Libraries
  - onnxruntime-cpp=1.24.2=*cpu
  - libonnx=1.22
  - libtorch=2.13.0=cpu_mkl*
  - eigen
  - libabseil
  - libhwy
  - libiconv
  - libjpeg-turbo
  - libpng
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
  - gtest
  # Tests, linters and packaging
  - python=3.11
  - pip
  - pytorch=2.13.0=cpu_mkl*
  - onnx
  - onnxruntime=*=*cpu
  - numpy
  - pillow
  - timm
  - transformers
  - pytest
  - ruff
  - mypy
  - scikit-build-core
  - rattler-build
