#pragma once

#include "kinetok/codec/rig_binding.h"
#include "motion/humanoid/bound_rig.h"

namespace kinetok {

/// What is behind a `RigBinding`.
struct NamedRig {
  std::vector<std::string> names;
  BoundRig rig;

  static const NamedRig& impl(const RigBinding& binding) { return *binding.state_; }
  static RigBinding wrap(NamedRig named) { return RigBinding(std::make_shared<const NamedRig>(std::move(named))); }
};

}  // namespace kinetok
