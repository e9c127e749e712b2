#include "jobs/convert_files.h"

#include "base/fail.h"
#include "jobs/glb_sink.h"
#include "jobs/humanml_folder.h"
#include "motion/humanml_features.h"

namespace kinetok {

Plan convert_files(const Request& request, const Conversion& conversion) {
  Plan plan = plan_converting(request, conversion.to_humanml);
  OutputGuard guard(conversion.force);
  guard.protect(std::array{conversion.rig, conversion.options.skeleton});
  for (const Job& job : plan.jobs) guard.protect({&job.input.path, 1});
  const auto read = [](const Job& job) { return read_clip(job.input.path, {.name = job.input.clip}); };
  if (conversion.to_humanml && plan.mirrored) {
    write_humanml_folder(plan.jobs, request, guard, conversion.threads,
                         [&](const Job& job) { return to_humanml_joints(read(job), conversion.options); });
    return plan;
  }
  GlbSink glb(plan.jobs, conversion.rig);
  check_outputs(std::span(plan.jobs).first(glb.shared() ? 1 : plan.jobs.size()), [&](const Job& job) {
    guard.check(job.output);
    return std::vector{job.output};
  });
  const std::optional<Figure> rig = conversion.rig.empty() ? std::nullopt : std::optional(read_rig(conversion.rig));
  for_each_job(plan.jobs, conversion.threads, [&](size_t i) {
    Job& job = plan.jobs[i];
    Clip clip = conversion.to_humanml
                    ? to_humanml_joints(read(job), conversion.options)
                    : convert_clip(read(job), extension_of(job.output), conversion.options, rig ? &*rig : nullptr);
    if (conversion.to_humanml) clip.values = humanml::features_of(clip.values);
    job.warnings = clip.warnings;
    extension_of(job.output) == ".glb" ? glb.put(job, {clip}, job.warnings) : write_clip(job.output, clip);
    job.written = {{job.output, clip.values.rows()}};
  });
  glb.finish();
  return plan;
}

}  // namespace kinetok
