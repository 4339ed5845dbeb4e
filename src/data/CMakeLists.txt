nnfuzz_library(data PUBLIC nnfuzz_image PRIVATE hwy::hwy external::utf8proc external::zip external::zlib)
