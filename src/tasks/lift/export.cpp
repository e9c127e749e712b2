#include "tasks/lift/export.h"

#include "files/model_paths.h"
#include "files/output_guard.h"
#include "nn/tensors.h"
#include "tasks/lift/model.h"

namespace kinetok::lift {

void export_lifter(const fs::path& source, Weights weights, const fs::path& output, bool force) {
  expect_extension(output, {".safetensors", ".bin"});
  const ModelFile file = read_lifter_file(source, weights);
  const Lifter lifter = in_file(source, [&] { return Lifter::from(file); });
  ModelFile plain{file.description};
  nn::store_state(nn::state_of(*lifter.network), "", plain.tensors);
  OutputGuard(force, {model_path(source)}).write_model({{output, lifter_file_bytes(plain, extension_of(output))}});
}

}  // namespace kinetok::lift
