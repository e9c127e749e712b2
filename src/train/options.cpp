#include "train/options.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace kinetok::train {

void LoopOptions::declare(KeyList& list) {
  const Allowed count{1, 1e9};
  list.kind = KeyKind::kTraining;
  list.add("batch_size", batch_size, "windows, or masks, in each rank's batch", {1, 1e6});
  list.add("grad_accum", grad_accum, "batches whose gradients are added up for one step", {1, 1e4});
  list.add("grad_clip", grad_clip, "the gradient's norm is clipped to this; 0 for no clipping");
  list.add("lr", lr, "AdamW's learning rate", {0, 1e30});
  list.add("weight_decay", weight_decay, "AdamW's weight decay");
  list.add("warm_up_iter", warm_up_iter, "steps over which the learning rate rises from 0", {0, 1e9});
  list.add("total_iter", total_iter, "training steps after the warm-up", count);
  list.add_choice("lr_schedule", lr_schedule,
                  "how the rate falls: steps, at those in lr_scheduler; or cosine, down to gamma * lr",
                  {"steps", "cosine"});
  list.add("lr_scheduler", lr_scheduler, "steps after the warm-up at which the rate is multiplied by gamma");
  list.add("gamma", gamma, "the factor by which lr_schedule lowers the rate");
  list.add("ema_decay", ema_decay, "the decay of the weights' moving average (EMA)", {0, 1});
  list.add_choice("ema_device", ema_device, "where the averaged weights live: model or cpu", {"model", "cpu"});
  list.add("seed", seed, "decides the first weights, the windows and every draw",
           {0, std::numeric_limits<uint32_t>::max()});
  list.add("device", device, "where to train: cpu or cuda", {.choices = {"cpu", "cuda"}});
  list.add_choice("precision", precision, "the precision of convolutions: fp32 or bf16", {"fp32", "bf16"});
  list.add("print_iter", print_iter, "steps between log lines", count);
  list.add("eval_iter", eval_iter, "steps between validations", count);
  list.add("save_iter", save_iter, "steps between checkpoints; by default eval_iter", count);
  list.kind = KeyKind::kLocal;
  list.add("out_dir", out_dir, "the run folder, which gets the checkpoints and logs");
  list.add("resume_pth", resume_pth, "a model, such as humanoid, or a checkpoint whose weights a new run starts from",
           {.is_model = true});
  list.add("preset", preset, "the preset that the run began with, which is only recorded");
  list.add("quiet", quiet, "print only warnings and errors; run.log still gets everything");
  list.add("threads", threads, "threads for each rank; 0 shares the CPUs out", {0, 4096});
  list.add("dist_timeout", dist_timeout, "seconds to wait for other ranks", {1, 1e6});
  list.add("dataname", dataname, "a label that is only recorded, as audio2photoreal's configs have it");
  list.add("dataset", dataset, "a second label that is only recorded");
}

double LoopOptions::learning_rate(int64_t step) const {
  if (step <= warm_up_iter) return lr * static_cast<double>(step) / static_cast<double>(warm_up_iter);
  const int64_t done = step - warm_up_iter - 1;
  if (lr_schedule == Schedule::kCosine) {
    const double phase = std::numbers::pi * static_cast<double>(done) / static_cast<double>(total_iter);
    return lr * std::lerp(gamma, 1.0, (1 + std::cos(phase)) / 2);
  }
  return lr *
         std::pow(gamma, std::ranges::count_if(lr_scheduler, [&](int64_t milestone) { return done >= milestone; }));
}

void ArchOptions::declare(KeyList& list) {
  list.kind = KeyKind::kModel;
  list.add("arch", arch, "the architecture: " + join(choices, ", "), {.choices = choices});
}

void DataOptions::declare(KeyList& list) {
  list.kind = KeyKind::kLocal;
  list.add("data_root", data_root, "the folder of clips, or one clip", {.is_path = true});
  list.add("val_root", val_root, "clips to validate on; by default a tenth is held out", {.is_path = true});
  list.kind = KeyKind::kFeatures;
  list.add("skip_bad", skip_bad, "go on without the files that cannot be used");
}

void WindowOptions::declare(KeyList& list) {
  list.kind = KeyKind::kFeatures;
  list.add("unit_mm", unit_mm, "millimetres in one unit of the files; detected by default", {1e-9, 1e9});
  list.kind = KeyKind::kTraining;
  list.add("max_seq_length", max_seq_length, "frames in a training window", {1, 1e6});
  list.add("loss_vel", loss_vel, "weight of the loss on differences between frames");
}

}  // namespace kinetok::train
