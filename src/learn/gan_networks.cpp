#include "learn/gan_networks.h"

#include <algorithm>
#include <numeric>

#include "learn/builder.h"

namespace nnfuzz {
namespace {

constexpr int64_t kClassWidth = 32;
constexpr int64_t kNeuronWidth = 16;
constexpr int64_t kLatentWidth = 256;
constexpr int64_t kMostChannels = 256;

// The grid that a generator starts from, and how often it doubles it to cover the image.
struct FirstGrid {
  int64_t height;
  int64_t width;
  int doublings = 0;

  FirstGrid(Shape shape, int64_t longest) : height(shape.height), width(shape.width) {
    for (; doublings < 2 || std::max(height, width) > longest; ++doublings) {
      height = (height + 1) / 2;
      width = (width + 1) / 2;
    }
  }
  Value sow(GraphBuilder& net, const Value& x, int64_t channels) const {
    return net.reshape(net.dense(x, channels * height * width), {channels, height, width});
  }
};

// The parts that every generator has.
class GeneratorBuilder : public GraphBuilder {
 public:
  GeneratorBuilder(const GeneratorInfo& info, uint64_t key)
      : GraphBuilder("generator", key), info_(&info), layers_(neuron_layers(info)) {
    const Value noise = input("noise", {info.noise_size});
    const Value label = input("class", {}, ElementType::kInt64);
    neuron_ = input("neuron", {}, ElementType::kInt64);
    request_ = concat({noise, embed(label, info.classes, kClassWidth)});
  }

  // The noise and the class.
  const Value& request() const { return request_; }
  Value target() { return embed(neuron_, std::ssize(layers_), kNeuronWidth); }

  // Of one stretch of features for each layer, takes that of the target neuron's layer.
  Value own_layer(const Value& stretches) {
    Dims all(info_->layer_sizes.size());
    std::iota(all.begin(), all.end(), 0);
    const int64_t count = std::ssize(all);
    const Value layer = reshape(apply("Gather", {ints(layers_), neuron_}), {1, 1});
    const Value mask = apply("Cast", {apply("Equal", {layer, ints(all)})},
                             {{"to", static_cast<int64_t>(ElementType::kFloat32)}});
    const int64_t width = stretches.dims[0] / count;
    return reshape(apply("MatMul", {mask, reshape(stretches, {count, width})}), {width});
  }

  Graph finish_image(Value x) {
    const Shape shape = info_->shape;
    const Dims dims = {shape.channels, shape.height, shape.width};
    if (x.dims != dims) {
      x = apply("Slice", {x, ints({0, 0}), ints({shape.height, shape.width}), ints({2, 3})}, {},
                dims);
    }
    return finish({named(x, "image")}, {{kGeneratorKey, to_metadata(*info_)}});
  }

 private:
  const GeneratorInfo* info_;
  std::vector<int64_t> layers_;
  Value neuron_;
  Value request_;
};

Value unit_tanh(GraphBuilder& net, const Value& x) {
  return net.rescale(net.apply("Tanh", {x}), 0.5F, 0.5F);
}

Value signed_image(GraphBuilder& net, Shape shape) {
  return net.rescale(net.input("image", {shape.channels, shape.height, shape.width}), 2, -1);
}

int64_t base_channels(Shape shape) { return shape.channels > 1 ? 64 : 32; }

// Halves the image down to 4x4 or less: `first` channels, then twice and four times as many.
Value shrink(GraphBuilder& net, Shape shape, int64_t first) {
  Value x = net.leaky(net.conv(signed_image(net, shape), {first, 4, 2}));
  for (int level = 1; level < 3 || std::max(x.dims[1], x.dims[2]) > 4; ++level) {
    x = net.leaky(net.conv(x, {first * (level < 3 ? 2 : 4), 3, 2}));
  }
  return x;
}

Value enlarge(GraphBuilder& net, const Value& x) {
  const std::vector<float> scales = {1, 1, 2, 2};
  return net.apply("Resize", {x, {}, net.constant(Tensor::of_floats({4}, scales))},
                   {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}},
                   {x.dims[0], 2 * x.dims[1], 2 * x.dims[2]});
}

// A transposed convolution gives neighbouring pixels different weights, which shows as hatching
// (Odena et al., 2016). Here all pixels share theirs.
Value smooth_reconstructor(GraphBuilder& net, Value x, const FirstGrid& grid, Shape shape) {
  const int64_t last = shape.size() > 4096 ? 32 : 64;
  const auto channels = [&](int left) { return std::min(last << (left - 1), kMostChannels); };
  x = net.relu(net.norm(grid.sow(net, x, channels(grid.doublings))));
  for (int left = grid.doublings - 1; left > 0; --left)
    x = net.relu(net.conv_norm(enlarge(net, x), {channels(left)}));
  // Few channels at full size, where memory is the cost.
  return net.conv(enlarge(net, net.leaky(net.conv(x, {8}))), {shape.channels});
}

// Every level hears the request, as in StyleGAN, so that texture need not pass through the layout.
Value styled_reconstructor(GraphBuilder& net, const Value& request, const FirstGrid& grid,
                           Shape shape) {
  Value x = net.relu(net.norm(grid.sow(net, request, kMostChannels)));
  for (int left = grid.doublings - 1; left > 0; --left) {
    const int64_t channels = std::min<int64_t>(24 << left, 192);
    const auto by_channel = [&](const Value& values) {
      return net.reshape(values, {channels, 1, 1});
    };
    x = net.upconv_norm(x, channels);
    x = net.apply("Mul", {x, by_channel(net.add(net.dense(request, channels), net.scalar(1)))});
    x = net.relu(net.add(x, by_channel(net.dense(request, channels))));
  }
  x = net.conv(net.leaky(net.upconv_norm(x, 16)), {shape.channels});
  // The mean of four pixels removes any chequerboard, which would fool most models, judges too.
  return net.apply("AveragePool", {x}, {{"kernel_shape", Dims{2, 2}}, {"pads", Dims{1, 1, 1, 1}}},
                   {x.dims[0], x.dims[1] + 1, x.dims[2] + 1});
}

// The log-odds that an image is a real one of the class.
Value score_of(GraphBuilder& net, const Value& features, const Value& label, int classes) {
  const Value embedded = net.embed(label, classes, features.dims[0]);
  const Value projection =
      net.apply("ReduceSum", {net.apply("Mul", {features, embedded}), net.ints({1})}, {}, {1});
  return net.add(net.dense(features, 1), projection);
}

// Two convolutions, which halve the map while it is large, and the mean over what is left of it.
Value summarise_map(GraphBuilder& net, Value x) {
  constexpr int64_t kChannels = 128;
  for (const int64_t channels : {std::min(x.dims[0], kChannels), kChannels})
    x = net.leaky(net.conv(x, {channels, 3, std::min(x.dims[1], x.dims[2]) > 4 ? 2 : 1}));
  return net.reshape(net.global_pool(x), {kChannels});
}

Value residual(GraphBuilder& net, const Value& x) {
  const ConvShape shape{x.dims[0]};
  return net.add(net.conv_norm(net.relu(net.conv_norm(x, shape)), shape), x);
}

Value residuals(GraphBuilder& net, Value x, int blocks, int doublings = 0) {
  for (int block = 1; block <= blocks; ++block) {
    // The doublings are spread evenly; the last comes before the last block.
    int due = doublings * block / blocks - doublings * (block - 1) / blocks;
    for (; due > 0; --due) x = enlarge(net, x);
    x = residual(net, x);
  }
  return x;
}

// One transformer for each layer, made by `transformer`, and the choice among them.
template <typename Transformer>
Value transformers(GeneratorBuilder& net, const GeneratorInfo& info, Transformer transformer) {
  std::vector<Value> stretches;
  Dims dims;
  for (size_t layer = 0; layer < info.layer_sizes.size(); ++layer) {
    const Value output = net.named(transformer(), transformer_output(layer));
    dims = output.dims;
    stretches.push_back(net.reshape(output, {static_cast<int64_t>(element_count(dims))}));
  }
  return net.named(net.reshape(net.own_layer(net.concat(stretches)), dims), "transformed");
}

Value small_paper_generator(GeneratorBuilder& net, const GeneratorInfo& info) {
  const FirstGrid grid(info.shape, 8);
  const Value encoded = net.named(net.dense(net.request(), 128), "encoded");
  const Value x = transformers(
      net, info, [&] { return grid.sow(net, net.concat({encoded, net.target()}), 32); });
  const Value features = net.relu(residuals(net, x, 5, grid.doublings));
  return unit_tanh(net, net.conv(features, {info.shape.channels}));
}

Value large_paper_generator(GeneratorBuilder& net, const GeneratorInfo& info) {
  constexpr int64_t kChannels = 64;
  const FirstGrid grid(info.shape, 8);
  const Value encoded =
      net.named(residuals(net, grid.sow(net, net.request(), kChannels), 2), "encoded");
  Value x = transformers(net, info, [&] {
    return residuals(net, net.add(encoded, grid.sow(net, net.target(), kChannels)), 2);
  });
  x = enlarge(net, net.norm(residuals(net, x, 8, grid.doublings - 1)));
  for (int i = 0; i < 2; ++i) x = net.leaky(net.conv_norm(x, {kChannels}));
  return net.apply("Sigmoid", {net.conv(x, {info.shape.channels})});
}

}  // namespace

std::vector<int64_t> neuron_layers(const GeneratorInfo& info) {
  std::vector<int64_t> layers;
  for (int64_t layer = 0; layer < std::ssize(info.layer_sizes); ++layer) {
    layers.insert(layers.end(), info.layer_sizes[layer], layer);
  }
  return layers;
}

int valid_noise_size(Shape shape, bool with_features) {
  if (shape.size() <= 1024) return 16;
  return shape.size() <= 4096 || with_features ? 64 : 128;
}

Graph valid_generator(const GeneratorInfo& info, Upsampling upsampling, uint64_t key) {
  GeneratorBuilder net(info, key);
  const Value encoded = net.named(net.leaky(net.dense(net.request(), kLatentWidth)), "encoded");
  // All the transformers are one matrix, so that a batch can mix layers.
  const Value changes = net.dense(net.concat({encoded, net.target()}),
                                  std::ssize(info.layer_sizes) * kLatentWidth, 0.1F);
  Value x = net.named(net.add(encoded, net.leaky(net.own_layer(changes))), "transformed");

  const FirstGrid grid(info.shape, 7);
  if (upsampling == Upsampling::kStyled)
    return net.finish_image(unit_tanh(net, styled_reconstructor(net, x, grid, info.shape)));
  if (upsampling == Upsampling::kResized)
    return net.finish_image(unit_tanh(net, smooth_reconstructor(net, x, grid, info.shape)));
  const auto channels = [&](int doublings_left) {
    return std::min(base_channels(info.shape) << (doublings_left - 1), kMostChannels);
  };
  x = net.relu(net.norm(grid.sow(net, x, channels(grid.doublings))));
  for (int left = grid.doublings - 1; left > 0; --left) {
    x = net.relu(net.upconv_norm(x, channels(left)));
  }
  x = net.conv(x, {4 * info.shape.channels});
  x = net.apply("DepthToSpace", {x}, {{"blocksize", int64_t{2}}, {"mode", "CRD"}},
                {info.shape.channels, 2 * x.dims[1], 2 * x.dims[2]});
  return net.finish_image(unit_tanh(net, x));
}

std::string map_input(size_t index) { return fmt::format("map_{}", index); }
std::string map_score(size_t index) { return fmt::format("score_{}", index); }

Graph valid_discriminator(const GeneratorInfo& info, const std::vector<Dims>& maps, uint64_t key) {
  GraphBuilder net("discriminator", key);
  // The pixels need less of a network where the maps do most of the judging.
  const int64_t base = maps.empty() ? base_channels(info.shape) : 32;
  const Value features = net.leaky(net.dense(shrink(net, info.shape, base), 4 * base));
  const Value label = net.input("class", {}, ElementType::kInt64);
  std::vector<Value> outputs = {net.named(score_of(net, features, label, info.classes), "score"),
                                net.named(net.dense(features, info.classes), "logits")};
  for (size_t i = 0; i < maps.size(); ++i) {
    const Value summary = summarise_map(net, net.input(map_input(i), maps[i]));
    outputs.push_back(net.named(score_of(net, summary, label, info.classes), map_score(i)));
  }
  return net.finish(outputs);
}

Graph map_classifier(const Dims& map, int classes, uint64_t key) {
  GraphBuilder net("feature referee", key);
  const Value summary = net.global_pool(net.leaky(net.conv(net.input("map", map), {128})));
  return net.finish({net.named(net.dense(summary, classes), "logits")});
}

Graph posterior_encoder(const GeneratorInfo& info, uint64_t key) {
  GraphBuilder net("encoder", key);
  const Value grid = shrink(net, info.shape, base_channels(info.shape) / 2);
  const Value flat = net.reshape(grid, {static_cast<int64_t>(element_count(grid.dims))});
  const Value label =
      net.embed(net.input("class", {}, ElementType::kInt64), info.classes, kClassWidth);
  const Value features = net.leaky(net.dense(net.concat({flat, label}), kLatentWidth));
  const Value mean = net.named(net.dense(features, info.noise_size), "mean");
  return net.finish({mean, net.named(net.dense(features, info.noise_size, 0.1F), "log_variance")});
}

std::string transformer_output(size_t layer) { return fmt::format("transformer_{}", layer); }

Graph paper_generator(const GeneratorInfo& info, uint64_t key) {
  GeneratorBuilder net(info, key);
  return net.finish_image(takes_large_networks(info.shape) ? large_paper_generator(net, info)
                                                           : small_paper_generator(net, info));
}

Graph paper_discriminator(const GeneratorInfo& info, uint64_t key) {
  GraphBuilder net("discriminator", key);
  Value x = signed_image(net, info.shape);
  for (int level = 0; level < 4; ++level) {
    if (takes_large_networks(info.shape)) {
      const int64_t channels = 32 << level;
      const Value inner = net.conv(net.leaky(net.conv(x, {channels, 3, 2})), {channels});
      x = net.leaky(net.add(inner, net.conv(x, {channels, 1, 2, 0})));
    } else {
      x = net.dropout(net.leaky(net.conv(x, {16 << level, 3, 2})), 0.25F);
    }
  }
  const Value score = net.named(net.dense(x, 1), "score");
  return net.finish({score, net.named(net.dense(x, info.classes), "logits")});
}

}  // namespace nnfuzz
