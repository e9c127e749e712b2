// One libFuzzer program for every target. KINETOK_FUZZ_TARGET picks one, whose seeds go to KINETOK_FUZZ_CORPUS.
#include <cstdlib>
#include <iostream>

#include "fuzz/targets.h"

namespace {

void (*run_target)(std::string_view) = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace kinetok;
  const char* name = std::getenv("KINETOK_FUZZ_TARGET");
  const char* corpus = std::getenv("KINETOK_FUZZ_CORPUS");
  for (const fuzz::Target& target : fuzz::targets(KINETOK_FIXTURES)) {
    if (name == nullptr) std::cout << target.name << '\n';
    if (name == nullptr || target.name != name) continue;
    run_target = target.run;
    for (size_t i = 0; corpus != nullptr && i < target.seeds.size(); ++i) {
      write_file(fs::path(corpus) / concat("seed_", i), target.seeds[i]);
    }
  }
  if (run_target == nullptr) std::exit(name == nullptr ? 0 : 2);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    run_target({reinterpret_cast<const char*>(data), size});
  } catch (const kinetok::Error&) {
    return 0;  // refusing is right; anything else that is thrown is a fault
  }
  return 0;
}
