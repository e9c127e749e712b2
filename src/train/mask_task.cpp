#include "train/tasks.h"

namespace kinetok::train {

std::unique_ptr<Task> make_mask_task(const TaskInputs& /*inputs*/) { fail("this build cannot train masks"); }

}  // namespace kinetok::train
