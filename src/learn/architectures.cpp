#include "learn/architectures.h"

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "learn/builder.h"
#include "runtime/signature.h"

namespace nnfuzz {
namespace {

// Everything before the last dense layer.
using Body = std::function<Value(GraphBuilder&, Value)>;

int64_t short_side(const Value& x) { return std::min(x.dims[1], x.dims[2]); }

Value hidden(GraphBuilder& net, const Value& x, int64_t features, size_t number) {
  return net.named(net.relu(net.dense(x, features)), fmt::format("dense{}", number));
}

Body lenet(const Dims& channels, const Dims& features) {
  return [=](GraphBuilder& net, Value x) {
    for (size_t i = 0; i < channels.size(); ++i) {
      x = net.named(net.relu(net.conv(x, {channels[i], 5, 1, 0})), fmt::format("conv{}", i + 1));
      x = net.named(net.max_pool(x), fmt::format("pool{}", i + 1));
    }
    for (size_t i = 0; i < features.size(); ++i) x = hidden(net, x, features[i], i + 1);
    return x;
  };
}

// With batch normalisation, and one hidden layer of 512 as is usual for small images.
Body vgg(const std::vector<int>& depths) {
  return [=](GraphBuilder& net, Value x) {
    for (size_t block = 1; block <= depths.size(); ++block) {
      const int64_t channels = std::min(32 << block, 512);
      for (int i = 1; i <= depths[block - 1]; ++i) {
        x = net.named(net.relu(net.conv_norm(x, {channels})), fmt::format("conv{}_{}", block, i));
      }
      if (short_side(x) > 1) x = net.named(net.max_pool(x), fmt::format("pool{}", block));
    }
    return net.dropout(hidden(net, x, 512, 1), 0.5F);
  };
}

// Each block has so many channels, and halves the image if they are more than the last had.
Body resnet(const Dims& blocks) {
  return [=](GraphBuilder& net, Value x) {
    x = net.named(net.relu(net.conv_norm(x, {16})), "stem");
    int block = 0;
    for (const int64_t channels : blocks) {
      const int64_t stride = channels == x.dims[0] ? 1 : 2;
      const std::string name = fmt::format("block{}", ++block);
      const Value inner =
          net.named(net.relu(net.conv_norm(x, {channels, 3, stride})), name + "_inner");
      if (stride == 2) x = net.named(net.conv_norm(x, {channels, 1, 2, 0}), name + "_shortcut");
      x = net.named(net.relu(net.add(net.conv_norm(inner, {channels}), x)), name);
    }
    return net.named(net.global_pool(x), "pool");
  };
}

// Version 1. On small images the first strides are left out, so that 2x2 positions remain.
Value mobilenet(GraphBuilder& net, Value x) {
  const auto unit = [&](const ConvShape& shape, const std::string& name) {
    const Value linear = net.conv_norm(x, shape);
    x = net.named(net.apply("Clip", {linear, net.scalar(0), net.scalar(6)}), name);
  };
  unit({32, 3, short_side(x) >= 64 ? 2 : 1}, "stem");
  int block = 0;
  for (const int64_t channels :
       {64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024}) {
    const int64_t depth = x.dims[0];
    const int64_t stride = ++block > 1 && channels > depth && short_side(x) > 2 ? 2 : 1;
    unit({depth, 3, stride, 1, depth}, fmt::format("block{}_depthwise", block));
    unit({channels, 1, 1, 0}, fmt::format("block{}", block));
  }
  return net.named(net.global_pool(x), "pool");
}

// Small, since a generator's training runs it at every step. Colour images get more of it.
Value referee(GraphBuilder& net, Value x) {
  const bool colour = x.dims[0] > 1;
  for (int block = 1; block <= 3 || short_side(x) > 4; ++block) {
    const int64_t channels = std::min((colour ? 16 : 8) << block, 128);
    const ConvShape shape = block == 1 ? ConvShape{channels, 5, 2, 2} : ConvShape{channels, 3, 2};
    x = net.named(net.relu(net.conv_norm(x, shape)), fmt::format("conv{}", block));
    if (!colour) continue;
    x = net.named(net.relu(net.conv_norm(x, {channels})), fmt::format("conv{}_2", block));
  }
  return hidden(net, x, 128, 1);
}

const std::map<std::string, Body>& bodies() {
  static const std::map<std::string, Body> kBodies = {
      {"lenet1", lenet({4, 12}, {})},
      {"lenet4", lenet({6, 16}, {84})},
      {"lenet5", lenet({6, 16}, {120, 84})},
      {"mobilenet", mobilenet},
      {"referee", referee},
      {"resnet8", resnet({32, 64, 64})},
      {"resnet20", resnet({16, 16, 16, 32, 32, 32, 64, 64, 64})},
      {"vgg11", vgg({1, 1, 2, 2, 2})},
      {"vgg16", vgg({2, 2, 3, 3, 3})},
  };
  return kBodies;
}

}  // namespace

std::vector<std::string> architecture_names() {
  std::vector<std::string> names;
  for (const auto& entry : bodies()) names.push_back(entry.first);
  return names;
}

Graph build_classifier(const ClassifierPlan& plan, uint64_t key) {
  GraphBuilder net(plan.architecture, key);
  const Value image =
      net.input("image", {plan.shape.channels, plan.shape.height, plan.shape.width});
  const Value features = bodies().at(plan.architecture)(net, image);
  std::map<std::string, std::string> metadata = {{kPreprocessKey, plan.preprocess}};
  if (!plan.class_names.empty()) {
    // Folder names need not be UTF-8.
    metadata[kClassesKey] = json_text(plan.class_names);
  }
  return net.finish({net.named(net.dense(features, plan.classes), "logits")}, metadata);
}

}  // namespace nnfuzz
