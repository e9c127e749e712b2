#include "kernels/codebook.h"
#include "kernels/level_search_case.h"

namespace kinetok::test {
namespace {

TEST(LevelSearch, HighwayGivesWhatThePlainTwinGives) {
  for (const LevelCase& each : level_cases()) {
    SearchArrays found(each);
    const kernels::LevelSearch search = found.search();
    std::vector<kernels::Codebook> codebooks;
    codebooks.reserve(found.levels.size());
    for (const kernels::LevelShape& level : found.levels)
      codebooks.emplace_back(search.codes + level.first_value, level.codes, level.width, level.nearest != 0);
    kernels::search_levels(search, codebooks.data(), 0, search.rows / 3);
    kernels::search_levels(search, codebooks.data(), search.rows / 3, search.rows);
    for (int64_t level = 0; level < search.level_count; ++level) kernels::add_level_statistics(search, level);
    found.expect_as_plain(each);
  }
}

}  // namespace
}  // namespace kinetok::test
