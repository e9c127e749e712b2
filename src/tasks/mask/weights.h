#pragma once

#include "files/file.h"
#include "graph/model_file.h"
#include "kinetok/masks/tokenizer.h"

/// Between files and the module. A checkpoint has the module's tensor names; `vae-oid.npz` names the codebook
/// otherwise.
namespace kinetok::masks {

/// The tensors of an `.npz` file, a checkpoint or a run folder, under the module's names.
ModelFile read_mask_model(const fs::path& source, Weights weights = Weights::kBest);

/// Checks every layer's shape on the way, so a module of these widths is no larger than the file.
MaskTokenizerOptions options_of(const ModelFile& file);

/// In eval mode, on the CPU.
MaskTokenizer open_mask_tokenizer(const fs::path& source, Weights weights = Weights::kBest);

/// Writes an `.npz` file in PaliGemma's layout, or a `.safetensors` model.
void export_mask_model(const fs::path& source, const fs::path& output, Weights weights, bool force);

}  // namespace kinetok::masks
