// Arithmetic, activations and reductions.
#include <limits>

#include "learn/torch/operators.h"

namespace nnfuzz {
namespace {

using Binary = at::Tensor (*)(const at::Tensor&, const at::Tensor&);

at::Tensor fold(const Call& call, Binary combine) {
  at::Tensor result = call[0];
  for (size_t i = 1; i < call.inputs.size(); ++i) result = combine(result, call[i]);
  return result;
}

at::Tensor divide(const Call& call) {
  return call[0].is_floating_point() ? call[0] / call[1] : call[0].div(call[1], "trunc");
}

at::Tensor leaky_relu(const Call& call) {
  at::Tensor x = call[0];
  const float slope = call.node.attribute("alpha", 0.01F);
  return call.may_overwrite && slope > 0 ? at::leaky_relu_(x, slope) : at::leaky_relu(x, slope);
}

at::Tensor clip(const Call& call) {
  constexpr double kLargest = std::numeric_limits<float>::infinity();
  // LibTorch cannot hold a whole number to an infinite bound.
  const at::Tensor values = call[0].is_floating_point() ? call[0] : call[0].to(at::kDouble);
  return at::hardtanh(values, call.real(1, "min", -kLargest), call.real(2, "max", kLargest))
      .to(call[0].scalar_type());
}

at::Tensor hard_sigmoid(const Call& call) {
  return (call[0] * call.node.attribute("alpha", 0.2F) + call.node.attribute("beta", 0.5F))
      .clamp(0, 1);
}

// Before opset 13, a softmax ran over all the axes from `axis` on.
at::Tensor softmax(const Call& call, bool logarithm) {
  const bool flat = call.opset < 13;
  const int64_t axis = call.axis(flat ? 1 : -1);
  const at::Tensor x = flat ? call[0].flatten(axis) : call[0];
  return (logarithm ? x.log_softmax(axis) : x.softmax(axis)).reshape(call[0].sizes());
}

using Reduction = at::Tensor (*)(const at::Tensor&, at::IntArrayRef axes, bool keep);

at::Tensor reduce(const Call& call, Reduction reduction) {
  const Dims axes = call.ints(1, "axes");
  if (axes.empty() && call.integer("noop_with_empty_axes", 0) != 0) return call[0];
  return reduction(call[0], axes, call.integer("keepdims", 1) != 0);
}

at::Tensor mean_over(const at::Tensor& x, at::IntArrayRef axes, bool keep) {
  return x.mean(axes, keep);
}
at::Tensor sum_over(const at::Tensor& x, at::IntArrayRef axes, bool keep) {
  return x.sum(axes, keep);
}
at::Tensor max_over(const at::Tensor& x, at::IntArrayRef axes, bool keep) {
  return x.amax(axes, keep);
}
at::Tensor length_over(const at::Tensor& x, at::IntArrayRef axes, bool keep) {
  return x.norm(2, axes, keep);
}
at::Tensor plus(const at::Tensor& a, const at::Tensor& b) { return a + b; }
at::Tensor larger(const at::Tensor& a, const at::Tensor& b) { return a.maximum(b); }
at::Tensor smaller(const at::Tensor& a, const at::Tensor& b) { return a.minimum(b); }

}  // namespace

OperatorTable math_operators() {
  return {
      {"Abs", [](const Call& c) { return c[0].abs(); }},
      {"Add", [](const Call& c) { return c[0] + c[1]; }},
      {"Clip", clip},
      {"Div", divide},
      {"Elu", [](const Call& c) { return at::elu(c[0], c.node.attribute("alpha", 1.0F)); }},
      {"Equal", [](const Call& c) { return c[0] == c[1]; }},
      {"Erf", [](const Call& c) { return c[0].erf(); }},
      {"Exp", [](const Call& c) { return c[0].exp(); }},
      {"Gelu",
       [](const Call& c) {
         return at::gelu(c[0], c.node.attribute<std::string>("approximate", "none"));
       }},
      {"HardSigmoid", hard_sigmoid},
      {"HardSwish", [](const Call& c) { return at::hardswish(c[0]); }},
      {"LeakyRelu", leaky_relu},
      {"Log", [](const Call& c) { return c[0].log(); }},
      {"LogSoftmax", [](const Call& c) { return softmax(c, true); }},
      {"Max", [](const Call& c) { return fold(c, larger); }},
      {"Min", [](const Call& c) { return fold(c, smaller); }},
      {"Mish", [](const Call& c) { return c[0] * at::softplus(c[0]).tanh(); }},
      {"Mod",
       [](const Call& c) {
         return c.integer("fmod", 0) != 0 ? c[0].fmod(c[1]) : c[0].remainder(c[1]);
       }},
      {"Mul", [](const Call& c) { return c[0] * c[1]; }},
      {"Neg", [](const Call& c) { return -c[0]; }},
      {"PRelu", [](const Call& c) { return at::where(c[0] < 0, c[0] * c[1], c[0]); }},
      {"Pow", [](const Call& c) { return c[0].pow(c[1]); }},
      {"Reciprocal", [](const Call& c) { return c[0].reciprocal(); }},
      {"ReduceL2", [](const Call& c) { return reduce(c, length_over); }},
      {"ReduceMax", [](const Call& c) { return reduce(c, max_over); }},
      {"ReduceMean", [](const Call& c) { return reduce(c, mean_over); }},
      {"ReduceSum", [](const Call& c) { return reduce(c, sum_over); }},
      {"Relu", [](const Call& c) { return c.may_overwrite ? c[0].relu_() : c[0].relu(); }},
      {"Sigmoid", [](const Call& c) { return c[0].sigmoid(); }},
      {"Softmax", [](const Call& c) { return softmax(c, false); }},
      {"Softplus", [](const Call& c) { return at::softplus(c[0]); }},
      {"Sqrt", [](const Call& c) { return c[0].sqrt(); }},
      {"Sub", [](const Call& c) { return c[0] - c[1]; }},
      {"Sum", [](const Call& c) { return fold(c, plus); }},
      {"Tanh", [](const Call& c) { return c[0].tanh(); }},
      {"Where", [](const Call& c) { return at::where(c[0], c[1], c[2]); }},
  };
}

}  // namespace nnfuzz
