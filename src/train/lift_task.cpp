#include "train/tasks.h"

namespace kinetok::train {

std::unique_ptr<Task> make_lift_task(const TaskInputs& /*inputs*/) { fail("this build cannot train lifters"); }

}  // namespace kinetok::train
