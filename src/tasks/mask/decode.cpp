#include "tasks/mask/decode.h"

#include "files/model_paths.h"
#include "files/output_guard.h"
#include "tasks/mask/batches.h"
#include "tasks/mask/weights.h"

namespace kinetok::masks {

std::vector<PlacedObject> decode_masks(const MaskJob& job, std::string_view text, const MaskCanvas& canvas) {
  const bool as_png = extension_of(job.output) == ".png";
  if (!as_png && extension_of(job.output) != ".json") {
    fail_usage(job.output, ": expected an output name that ends in .png or .json");
  }
  const OutputGuard guard(job.force, {model_path(job.model)});
  guard.check(job.output);
  train::RunLog log(/*silent=*/false);
  const auto on_bad = [&](const std::string& problem) { skip_or_fail(job, problem, log); };
  const std::vector<TokenObject> parsed = parse_token_text(text, on_bad);
  MaskTokenizer model =
      open_for(job, std::ranges::any_of(parsed, [](const TokenObject& object) { return !object.codes.empty(); }));

  std::vector<PlacedObject> objects;
  for (const TokenObject& object : parsed) {
    try {
      objects.push_back(decode_object(model, object, canvas.height, canvas.width));
    } catch (const Error& error) {
      on_bad(error.what());
      continue;
    }
    const std::optional<PixelRuns>& mask = objects.back().mask;
    if (mask && mask->runs.empty()) log.warn(object.place + ": its tokens decode to an empty mask");
    if (!mask && as_png) log.warn(object.place + ": it has no <seg> tokens, so its box is drawn filled");
  }
  if (objects.empty()) fail("no object is left to write");
  guard.write(job.output, as_png ? objects_png(objects, canvas.height, canvas.width)
                                 : objects_coco(objects, canvas.image, canvas.height, canvas.width));
  return objects;
}

}  // namespace kinetok::masks
