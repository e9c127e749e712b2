#include "kinetok/dist/group.h"

namespace kinetok::dist {
namespace {

class SingleProcess : public Group {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void sum(const at::Tensor& /*tensor*/) override {}
  void broadcast(const at::Tensor& /*tensor*/) override {}
};

}  // namespace

Group& single_process() {
  static SingleProcess group;
  return group;
}

}  // namespace kinetok::dist
