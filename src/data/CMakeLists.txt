nnfuzz_library(data PUBLIC nnfuzz_image PRIVATE external::zip external::zlib)
