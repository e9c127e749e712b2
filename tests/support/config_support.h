#pragma once

#include "tasks/tasks.h"
#include "train/options.h"
#include "train/run.h"

namespace kinetok::test {

inline Config configured(const Json& values = Json::object()) {
  Config config = train::default_config(task_types());
  config.set(values);
  return config;
}

}  // namespace kinetok::test
