#include "nn/row_convolution.h"

#include <torch/csrc/autograd/custom_function.h>

namespace kinetok::nn {
namespace {

struct RowConvolution : torch::autograd::Function<RowConvolution> {
  static torch::Tensor forward(torch::autograd::AutogradContext* context, const torch::Tensor& rows,
                               const torch::Tensor& taps, const torch::Tensor& bias, int64_t shift,
                               double negative_slope) {
    const int64_t count = rows.size(0) - (taps.size(0) - 1) * shift;
    torch::Tensor out = torch::addmm(bias, rows.narrow(0, 0, count), taps[0].t());
    for (int64_t tap = 1; tap < taps.size(0); ++tap) out.addmm_(rows.narrow(0, tap * shift, count), taps[tap].t());
    if (negative_slope != 1) torch::leaky_relu_(out, negative_slope);
    context->save_for_backward({rows, taps, negative_slope != 1 ? out : torch::Tensor()});
    context->saved_data["shift"] = shift;
    context->saved_data["slope"] = negative_slope;
    return out;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const torch::Tensor& rows = saved[0];
    const torch::Tensor& taps = saved[1];
    const int64_t shift = context->saved_data["shift"].toInt();
    const torch::Tensor inner =
        saved[2].defined() ? at::leaky_relu_backward(gradients[0], saved[2], context->saved_data["slope"].toDouble(),
                                                     /*self_is_result=*/true)
                           : gradients[0].contiguous();
    const int64_t count = inner.size(0);
    torch::autograd::variable_list result(5);
    if (context->needs_input_grad(0)) {
      result[0] = torch::empty_like(rows, at::MemoryFormat::Contiguous);
      result[0].slice(0, count).zero_();
      for (int64_t tap = 0; tap < taps.size(0); ++tap)
        result[0].narrow(0, tap * shift, count).addmm_(inner, taps[tap], /*beta=*/tap == 0 ? 0 : 1);
    }
    if (context->needs_input_grad(1)) {
      result[1] = torch::empty(taps.sizes(), taps.options());
      for (int64_t tap = 0; tap < taps.size(0); ++tap)
        result[1][tap].addmm_(inner.t(), rows.narrow(0, tap * shift, count), /*beta=*/0);
    }
    if (context->needs_input_grad(2)) result[2] = inner.sum(0);
    return result;
  }
};

}  // namespace

torch::Tensor convolve_rows(const torch::Tensor& rows, const torch::Tensor& weight, const torch::Tensor& bias,
                            int64_t shift, double negative_slope) {
  return RowConvolution::apply(rows, weight.permute({2, 0, 1}).contiguous(), bias, shift, negative_slope);
}

}  // namespace kinetok::nn
