#include "weft/nn/layers.h"

#include "core/fail.h"
#include "ops/window.h"

namespace weft {
namespace {

AttributeValue list(const Shape& entries) { return std::vector<Index>(entries.begin(), entries.end()); }

Shape batch_of(Shape row) {
  row.insert(0, 1);
  return row;
}

Shape with_channels(Index channels, Shape spatial) {
  spatial.insert(0, channels);
  return spatial;
}

}  // namespace

Layer::Layer(std::string_view operator_name, const Attributes& attributes, const Shape& input)
    : operator_(&operator_named(operator_name)), attributes_(operator_->complete(attributes)) {
  for (const Weight& weight : operator_->weights(input, attributes_)) {
    const std::string name(weight.name);
    const Tensor value = weight.initial_value();
    weights_.push_back(weight.role == Weight::Role::parameter ? add_parameter(name, value) : add_buffer(name, value));
  }
}

Tensor Layer::operator()(const Tensor& x) const {
  const Call call{.inputs = {&x, 1}, .attributes = attributes_, .weights = weights_, .training = is_training()};
  return (*operator_)(call).front();
}

Tensor Layer::tensor(std::string_view name) const {
  for (const NamedTensor& member : state()) {
    if (member.name == name) return member.tensor;
  }
  fail("{}: it has no tensor named \"{}\"", operator_->name, name);
}

Dense::Dense(Index inputs, Index outputs, DenseOptions options)
    : Layer("Dense", {{"outputs", outputs}, {"bias", options.bias}}, batch_of({inputs})) {}

Convolution::Convolution(Index input_channels, Index output_channels, const Shape& kernel,
                         const ConvolutionLayerOptions& options)
    : Layer("Conv",
            with_padding({{"channels", output_channels},
                          {"kernel", list(kernel)},
                          {"stride", list(options.stride)},
                          {"dilation", list(options.dilation)},
                          {"groups", options.groups},
                          {"bias", options.bias}},
                         options.padding),
            batch_of(with_channels(input_channels, kernel))) {}

MaxPool::MaxPool(const Integers& size, const MaxPoolOptions& options)
    : Layer("MaxPool", with_padding({{"kernel", list(size)},
                                     {"stride", list(options.stride)},
                                     {"dilation", list(options.dilation)},
                                     {"ceil_mode", options.round_up}},
                                    options.padding)) {}

AveragePool::AveragePool(const Integers& size, const AveragePoolOptions& options)
    : Layer("AveragePool", with_padding({{"kernel", list(size)},
                                         {"stride", list(options.stride)},
                                         {"dilation", list(options.dilation)},
                                         {"ceil_mode", options.round_up},
                                         {"count_include_pad", options.count_padding}},
                                        options.padding)) {}

BatchNorm::BatchNorm(const Integers& features, BatchNormLayerOptions options)
    : Layer("BatchNormalization",
            {{"per_activation", features.rank() > 1}, {"momentum", options.momentum}, {"epsilon", options.epsilon}},
            batch_of(features)) {}

LayerNorm::LayerNorm(const Integers& features, LayerNormOptions options)
    : Layer("LayerNormalization", {{"axis", Index{-features.rank()}}, {"epsilon", options.epsilon}},
            batch_of(features)) {}

Dropout::Dropout(double probability) : Layer("Dropout", {{"probability", probability}}) {}

Flatten::Flatten() : Layer("Flatten") {}

}  // namespace weft
