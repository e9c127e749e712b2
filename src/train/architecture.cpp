#include "train/architecture.h"

#include "codec/temporal_vertex.h"

namespace kinetok::train {

Architecture make_architecture(const Config& config, int64_t features) {
  const nn::CodebookOptions codebook{.codebook_size = config.code_dim,
                                     .kmeans_iters = config.kmeans_iters,
                                     .kmeans_samples = config.kmeans_samples,
                                     .decay = config.codebook_decay,
                                     .dead_code_ratio = config.dead_code_ratio};
  const auto codec = std::make_shared<nn::TemporalVertexCodecImpl>(
      nn::TemporalVertexOptions{features, config.output_emb_width, config.depth, codebook, config.commit_all_levels});
  return {codec,
          [codec](const torch::Tensor& frames, const nn::BatchInfo& info) { return codec->forward(frames, info); },
          temporal_vertex_operations(config.depth)};
}

}  // namespace kinetok::train
