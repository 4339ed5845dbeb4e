nnfuzz_library(report PUBLIC nnfuzz_campaign)
