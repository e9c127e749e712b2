#pragma once

#include <memory>
#include <string>

#include "corpus/corpus.h"

namespace kinetok {

/// The rate of clips that give none.
inline constexpr double kUsualFps = 30;

/// Looks at clips of one rig one at a time, in bounded memory, and settles their representation.
class Fitter {
 public:
  virtual ~Fitter() = default;

  /// Whether a clip of its rig also has the conventions of those that it has seen.
  virtual bool suits(const Clip& /*clip*/) const { return true; }
  virtual void add(const Clip& clip) = 0;
  virtual Representation fit(const Logger& logger) = 0;
};

/// Equal for clips that one model can take: those of one skeleton, topology or frame shape.
std::string rig_signature(const Clip& clip);

/// For clips with the signature of `first`, which was read from `path` and is yet to be added.
std::unique_ptr<Fitter> make_fitter(const Clip& first, const fs::path& path, const CorpusOptions& options);

}  // namespace kinetok
