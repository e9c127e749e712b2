#include "runtime/jump_coder.h"

#include "bindings.h"
#include "runtime/network.h"

namespace kinetok::python {
namespace {

/// The jumps' side of encoding and decoding, for the PyTorch module, which runs the network itself.
struct JumpCoder {
  JumpCodes jumps;
  int64_t features = 0;
};

/// The jumps' tokens of normalised `steps`, [steps, stride, features], as [steps, 2 * most jumps], padded with -1.
nb::object find_jumps(const JumpCoder& coder, const Input<float>& input) {
  Array<float> steps = copy_of(input);
  if (steps.shape() != Shape{steps.rows(), coder.jumps.stride, coder.features})
    fail("expected whole steps, found shape ", shape_text(steps.shape()));
  std::vector<int32_t> ids;
  for (int64_t step = 0; step < steps.rows(); ++step) {
    take_jumps(coder.jumps, steps.row(step), ids);
    ids.resize((step + 1) * 2 * coder.jumps.most, -1);
  }
  return to_numpy(Tokens({steps.rows(), 2 * coder.jumps.most}, std::move(ids)));
}

/// What the jumps that open `tokens`, [steps, columns], add to normalised frames, as [steps, stride, features]; and
/// how many of each step's columns they take.
nb::tuple read_jump_tokens(const JumpCoder& coder, const Input<int32_t>& input) {
  const Tokens tokens = copy_of(input);
  if (std::ranges::any_of(tokens.values(), [&](int32_t id) { return id >= coder.jumps.codes; }))
    fail("a token is out of range");
  Array<float> added({tokens.rows(), coder.jumps.stride, coder.features});
  Tokens columns({tokens.rows()});
  for (int64_t step = 0; step < tokens.rows(); ++step) {
    add_jumps(coder.jumps, tokens.row(step), added.row(step));
    columns.data()[step] = static_cast<int32_t>(coder.jumps.columns_in(tokens.row(step)));
  }
  return nb::make_tuple(to_numpy(std::move(added)), to_numpy(std::move(columns)));
}

}  // namespace

void bind_jump_coder(nb::module_& module) {
  nb::class_<JumpCoder>(module, "JumpCoder")
      .def_static("parse",
                  [](const nb::bytes& bytes) {
                    const Graph graph = read_graph(parse_model_file({bytes.c_str(), bytes.size()}));
                    if (!graph.jumps) fail("the model has no jumps");
                    return JumpCoder{*graph.jumps, graph.info.features};
                  })
      .def("find", find_jumps)
      .def("read", read_jump_tokens);
}

}  // namespace kinetok::python
