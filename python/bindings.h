#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "kinetok/codec/codec.h"

/// Every call that works releases the GIL, and its result becomes a Python object only after that.
namespace kinetok::python {

namespace nb = nanobind;
using Path = std::filesystem::path;

template <class T>
using Input = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

template <class T>
Array<T> copy_of(const Input<T>& input) {
  return {{input.shape_ptr(), input.shape_ptr() + input.ndim()}, {input.data(), input.data() + input.size()}};
}

template <class T>
nb::object to_numpy(Array<T> array) {
  auto held = std::make_unique<Array<T>>(std::move(array));
  const nb::capsule owner(held.get(), [](void* pointer) noexcept { delete static_cast<Array<T>*>(pointer); });
  Array<T>& owned = *held.release();
  const std::vector<size_t> shape(owned.shape().begin(), owned.shape().end());
  return nb::ndarray<nb::numpy, T>(owned.data(), shape.size(), shape.data(), owner).cast();
}

/// Names of files and joints may be in any encoding.
inline nb::object to_text(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

inline nb::list to_texts(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_text(text));
  return list;
}

/// Adds what only Python offers: a model's graph, skeleton and latents, whole folders, and pages.
void bind_model_parts(nb::module_& module, nb::class_<Codec>& type);
void bind_rig_binding(nb::module_& module);
/// Adds `PathCoder`, with which the PyTorch module codes and follows a path.
void bind_path_coder(nb::module_& module);
/// Adds `JumpCoder`, which does the same for jumps.
void bind_jump_coder(nb::module_& module);

}  // namespace kinetok::python
