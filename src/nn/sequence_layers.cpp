#include "weft/nn/sequence_layers.h"

namespace weft {
namespace {

Shape one_step(Index features) { return {1, 1, features}; }

Attributes recurrent_attributes(Index hidden, const RecurrentLayerOptions& options, Attributes own = {}) {
  own.insert({{"hidden", hidden},
              {"layers", options.layers},
              {"bidirectional", options.bidirectional},
              {"sequence", options.sequence},
              {"dropout", options.dropout},
              {"bias", options.bias}});
  return own;
}

}  // namespace

LSTM::LSTM(Index inputs, Index hidden, const RecurrentLayerOptions& options)
    : Layer("LSTMLayer", recurrent_attributes(hidden, options), one_step(inputs)) {}

GRU::GRU(Index inputs, Index hidden, const RecurrentLayerOptions& options)
    : Layer("GRULayer", recurrent_attributes(hidden, options), one_step(inputs)) {}

RNN::RNN(Index inputs, Index hidden, const RecurrentLayerOptions& options, std::string_view nonlinearity)
    : Layer("RNNLayer", recurrent_attributes(hidden, options, {{"nonlinearity", std::string(nonlinearity)}}),
            one_step(inputs)) {}

Embedding::Embedding(Index count, Index features) : Layer("Embedding", {{"count", count}, {"features", features}}) {}

PositionalEncoding::PositionalEncoding() : Layer("PositionalEncoding", {}, one_step(1)) {}

PositionalEncoding::PositionalEncoding(Index steps, Index features)
    : Layer("PositionalEncoding", {{"learned", true}}, {1, steps, features}) {}

MultiheadAttention::MultiheadAttention(Index features, Index heads, const MultiheadAttentionOptions& options)
    : Layer("MultiheadAttention",
            {{"heads", heads}, {"causal", options.causal}, {"dropout", options.dropout}, {"bias", options.bias}},
            one_step(features)) {}

TransformerEncoderLayer::TransformerEncoderLayer(Index features, Index heads, const TransformerOptions& options)
    : Layer("TransformerEncoderLayer",
            {{"heads", heads},
             {"feedforward", options.feedforward},
             {"causal", options.causal},
             {"dropout", options.dropout},
             {"activation", std::string(options.activation)},
             {"norm_first", options.norm_first},
             {"epsilon", options.epsilon},
             {"bias", options.bias}},
            one_step(features)) {}

PoolSteps::PoolSteps(std::string_view mode) : Layer("PoolSteps", {{"mode", std::string(mode)}}) {}

}  // namespace weft
