// How to run a model file: all that a user can say about it.
#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "image/resize.h"

namespace nnfuzz {

// Turns a pixel value into a model input: (value / divisor - mean) / deviation, in float32.
struct Preprocess {
  std::string spec = "unit";  // as users write it
  float divisor = 255;
  std::array<float, 3> mean = {0, 0, 0};  // in the order in which the model takes its channels
  std::array<float, 3> deviation = {1, 1, 1};
  bool bgr = false;
  bool inverted = false;   // the mean and deviation allow for it already
  int orientation = 1;     // of EXIF, by which the framed image is turned or mirrored
  double zoom = 1;         // the share of each side of the framed image that is kept, and enlarged
  bool scrambled = false;  // the values are in the other layout than the one that the model takes
  Framing framing;

  bool is_transposed() const { return orientation == 5; }
  // Whether it has a part that only serves to describe a faulty copy.
  bool is_faulty() const {
    return zoom != 1 || scrambled || (orientation != 1 && !is_transposed());
  }

  float apply(float value, int channel) const {
    return (value / divisor - mean[channel]) / deviation[channel];
  }
};

// The parts of a SPEC that stand for each orientation, and for each filter.
inline constexpr std::array<std::string_view, 9> kOrientationWords = {
    "", "", "mirror", "turn=180", "flip", "transpose", "turn=90", "antitranspose", "turn=270"};
inline constexpr std::array<std::string_view, 5> kFilterWords = {"bilinear", "bicubic", "nearest",
                                                                 "lanczos", "opencv"};

// Throws InputError.
Preprocess parse_preprocess(const std::string& spec);

struct Device {
  bool cuda = false;
  int index = 0;
  bool tf32 = false;

  std::string text() const { return cuda ? "cuda:" + std::to_string(index) : "cpu"; }
};

// "cpu", "cuda" or "cuda:N". Throws InputError.
Device parse_device(const std::string& text);

// How far ONNX Runtime may rewrite a graph.
enum class Optimization { kNone, kBasic, kExtended, kAll };

inline constexpr std::pair<const char*, Optimization> kOptimizations[] = {
    {"none", Optimization::kNone},
    {"basic", Optimization::kBasic},
    {"extended", Optimization::kExtended},
    {"all", Optimization::kAll}};

// Throws InputError.
Optimization optimization_named(const std::string& name);

inline constexpr std::string_view kOnnxRuntime = "onnxruntime";
inline constexpr std::string_view kOpenVino = "openvino";
inline constexpr std::string_view kLiteRt = "litert";
inline constexpr std::string_view kPython = "python";
inline constexpr std::string_view kPredictions = "predictions";

// --runtime, taken apart.
struct RuntimeChoice {
  std::string name;
  std::string option;  // a precision, a set of kernels or a function's name
  std::string file;    // of Python
};

// What ran a model.
struct RuntimeRecord {
  std::string model;
  std::string name;
  std::string version;
  std::string precision;
};

// An integer input holds round(value / scale) + zero_point, unless the scale is zero.
struct InputScale {
  float scale = 0;
  int zero_point = 0;
};

// How another model is run, for a copy or successor of it whose own file leaves the matter open.
struct Inherited {
  std::string preprocess;
  std::string output;
  std::string layout;
  std::string described;  // the SPEC that its metadata or config gives, used or not
  std::string path;       // in place of that, for a model that is known only from a run
  std::string decode;
  bool gives_size = false;             // the spec's size is only that of the other model
  std::pair<int, int> described_size;  // as `described` is
};

// The cosine under which an embedding has changed.
constexpr float kUsualSimilarity = 0.98F;

struct ModelSpec {
  std::string path;
  // If empty: what the model says of itself, else the inherited one, else raw for uint8 inputs,
  // else unit.
  std::string preprocess;
  std::string output;  // which output holds the scores; empty to choose
  int height = 0;      // for a model that takes any size
  int width = 0;
  std::string layout;  // "nchw" or "nhwc", where the graph leaves it open
  Device device;
  Optimization optimization = Optimization::kAll;
  std::string runtime;      // empty to go by the file
  std::string onnxruntime;  // where that is, as the user named it; empty for the default
  // Of a stored run that names any: the version that this model ran on, and must go on with.
  std::string onnxruntime_version;
  bool exact_int8 = false;
  bool exact_float16 = true;

  std::string task;           // empty to go by the outputs
  std::string decode;         // how to read its head; the outputs settle what this leaves out
  float score_threshold = 0;  // zero for the task's usual one
  float iou_threshold = 0.5;
  float min_similarity = kUsualSimilarity;
  // For each of its classes, the run's; empty if they are the same.
  std::vector<int32_t> class_map;
  int run_classes = 0;  // how many the run has, if there is such a map
  // Of a file of predictions: its entry for each row of DATA, or -1. Empty if those are the same.
  std::vector<int32_t> entries;
  std::vector<std::string>
      unmeasured;    // the keys of the metrics for which such a file lacks the data
  int channels = 3;  // that a file of predictions is taken to have had
  // These are not stored. So a run cannot vouch for its own Python file, or its ONNX Runtime.
  bool task_given = false;
  bool one_label = false;    // each image of the data has one class
  bool provisional = false;  // images are at hand to choose among the readings of its head
  bool runtime_given = false;
  bool onnxruntime_given = false;
  Inherited inherited;  // a Model's spec holds what was taken from it

  Inherited for_copies() const { return {preprocess, output, layout, "", path, decode}; }
};

// "yolov8" for "yolov8:pixels".
inline std::string head_name(const std::string& decode) {
  return decode.substr(0, decode.find(':'));
}

// Throws InputError.
RuntimeChoice runtime_of(const ModelSpec& spec);
inline bool is_predictions(const ModelSpec& spec) { return runtime_of(spec).name == kPredictions; }

}  // namespace nnfuzz
