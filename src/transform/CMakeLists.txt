nnfuzz_library(transform PUBLIC nnfuzz_image PRIVATE hwy::hwy TEST hwy::hwy)
