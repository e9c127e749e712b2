#include "runtime/network.h"

#include "kernels/pack_filter.h"

namespace kinetok {
namespace {

std::vector<kernels::Packed> pack_filters(const std::vector<Operation>& operations) {
  std::vector<kernels::Packed> filters(operations.size());
  for (size_t i = 0; i < operations.size(); ++i) {
    const auto* conv = std::get_if<Convolution>(&operations[i]);
    if (conv == nullptr) continue;
    const Shape& shape = conv->weight.shape();
    filters[i] = kernels::pack_convolution(conv->weight.data(), conv->bias.data(), shape[0], shape[1], shape[2]);
  }
  return filters;
}

}  // namespace

Network::Network(Graph graph)
    : Graph(std::move(graph)),
      quantizer(latent_width, levels),
      encoder_filters(pack_filters(encoder)),
      decoder_filters(pack_filters(decoder)) {}

Model Network::build(const ModelFile& file) { return Model(std::make_shared<const Network>(read_graph(file))); }

int64_t Network::level_count(int64_t requested) const {
  const int64_t count = std::ssize(info.codes);
  if (requested < 0 || requested > count) fail("asked for ", requested, " levels; the model has ", count);
  return requested == 0 ? count : requested;
}

void Network::check_tokens(std::span<const int32_t> tokens, int64_t level_count) const {
  if (tokens.size() % level_count != 0) fail("expected whole steps of ", level_count, " tokens, found ", tokens.size());
  for (int64_t step = 0, i = 0; i < std::ssize(tokens); ++step) {
    for (int64_t level = 0; level < level_count; ++level, ++i) {
      if (tokens[i] < 0 || tokens[i] >= info.codes[level]) {
        fail("step ", step, ", level ", level, ": expected a token from 0 to ", info.codes[level] - 1, ", found ",
             tokens[i]);
      }
    }
  }
}

void Network::append_body_ids(std::span<const int32_t> tokens, int64_t columns, std::vector<int32_t>& ids) const {
  for (; !tokens.empty(); tokens = tokens.subspan(columns)) {
    for (int64_t column = 0; column < columns; ++column) {
      if (!is_path_column(column)) ids.push_back(tokens[column]);
    }
  }
}

Model Model::from_bytes(std::string_view bytes, Weights weights) {
  return Network::build(exported(parse_model_file(bytes), weights));
}

const ModelInfo& Model::info() const { return network_->info; }

}  // namespace kinetok
