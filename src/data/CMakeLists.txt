nnfuzz_library(data PUBLIC nnfuzz_image PRIVATE external::utf8proc external::zip external::zlib)
