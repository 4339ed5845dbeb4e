// Bare ONNX Runtime inference, the yardstick for nnfuzz's speed. It shares no code with nnfuzz.
//
//   nnfuzz-bare LIBRARY MODEL THREADS BATCH SECONDS CHANNELS SIDE [cuda]
//
// Each thread runs a session of its own on a ready float32 batch. Prints images a second.
#define ORT_API_MANUAL_INIT
#include <dlfcn.h>
#include <onnxruntime_cxx_api.h>

#include <array>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Job {
  std::string model;
  std::array<int64_t, 4> dims;
  double seconds;
  bool cuda;
};

double images_per_second(const Ort::Env& env, const Job& job, std::barrier<>& start) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
  if (job.cuda) {
    Ort::CUDAProviderOptions cuda;
    cuda.Update({{"use_tf32", "0"}});
    options.AppendExecutionProvider_CUDA_V2(*cuda);
  }
  Ort::Session session(env, job.model.c_str(), options);
  const std::string input_name = session.GetInputNames()[0];
  const std::string output_name = session.GetOutputNames()[0];
  const char* input = input_name.c_str();
  const char* output = output_name.c_str();

  std::vector<float> pixels(job.dims[0] * job.dims[1] * job.dims[2] * job.dims[3]);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<float>(i * 37 % 256) / 255;
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  const auto batch = Ort::Value::CreateTensor(memory, pixels.data(), pixels.size(), job.dims.data(),
                                              job.dims.size());
  const auto run = [&] { session.Run(Ort::RunOptions(nullptr), &input, &batch, 1, &output, 1); };
  run();
  run();

  start.arrive_and_wait();
  const auto began = std::chrono::steady_clock::now();
  for (int64_t images = job.dims[0];; images += job.dims[0]) {
    run();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began;
    if (spent.count() >= job.seconds) return static_cast<double>(images) / spent.count();
  }
}

}  // namespace

int main(int argc, char** argv) {
  void* library = argc >= 8 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) {
    std::fputs("usage: nnfuzz-bare LIBRARY MODEL THREADS BATCH SECONDS CHANNELS SIDE [cuda]\n",
               stderr);
    return 2;
  }
  const auto base = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"));
  Ort::InitApi(base()->GetApi(ORT_API_VERSION));
  const int threads = std::stoi(argv[3]);
  const int64_t side = std::stol(argv[7]);
  const Job job{
      argv[2], {std::stol(argv[4]), std::stol(argv[6]), side, side}, std::stod(argv[5]), argc > 8};
  const Ort::Env env(ORT_LOGGING_LEVEL_ERROR, "bare");
  std::barrier start(threads);
  std::vector<double> rates(threads);
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (double& rate : rates)
      workers.emplace_back([&] { rate = images_per_second(env, job, start); });
  }
  std::printf("%.2f\n", std::accumulate(rates.begin(), rates.end(), 0.0));
}
