#pragma once

#include "base/json.h"
#include "files/file.h"
#include "files/output_guard.h"

namespace kinetok {

/// Throws unless `output` can be the name of a report. Call it before the work that the report describes.
void check_report_name(const fs::path& output);

/// Where the page that plays the clips of the page `output` goes: `NAME_with_clips.html` for `NAME.html`. A name that
/// already ends so stays as it is.
fs::path page_with_clips(const fs::path& output);

/// Writes the HTML report of `model` whole to `page_with_clips(output)`, and to `output` without its clips, masks and
/// tokens. It has the training curves if `model` is a run folder or a checkpoint in one. The page shows whichever of
/// these fields `contents` has:
///
///     facts    pairs of a label and a headline figure
///     notes    lines on what was measured
///     gallery  clips, from `gallery`
///     masks    from `MaskPage`
///     curve    error against bit/s, as `evaluate` gives it
///     usage    each level's use of its codes, and how many `tokens` each had
///     figures  the text that `eval` prints
///     grid     clips with no original, from `ClipGrid`
void write_report(const fs::path& output, const fs::path& model, Json contents, const OutputGuard& guard);

/// Throws if `guard` would refuse either of those pages.
void check_pages(const fs::path& output, const OutputGuard& guard);

/// `contents` with only the names and figures of its clips and masks, for a page that can be passed around.
Json without_clips(Json contents);

/// The page of those fields, with `model` as its title.
std::string page_text(const Json& contents);

/// A user's name for something, without the folders of an absolute path, and cut to a length that keeps the page's
/// size bounded.
std::string page_name(std::string_view given);

}  // namespace kinetok
