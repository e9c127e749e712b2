#include "kernels/instruction_set.h"

#include <hwy/targets.h>

#include "base/fail.h"

namespace kinetok::kernels {
namespace {

const std::vector<int64_t>& all_targets() {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const int64_t target : all_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

std::string instruction_set() { return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()); }

void use_instruction_set(const std::string& name) {
  for (const int64_t target : all_targets()) {
    if (lower(hwy::TargetName(target)) == lower(name)) {
      hwy::SetSupportedTargetsForTest(target);
      return;
    }
  }
  fail_usage("instruction set ", quote(name), " is not available; this CPU has ", join(instruction_sets(), ", "));
}

}  // namespace kinetok::kernels
