#include "files/output_guard.h"

#include <algorithm>
#include <fstream>

#include "base/fail.h"
#include "base/hash.h"

namespace kinetok {
namespace {

[[noreturn]] void refuse(const fs::path& output, std::string_view cause) {
  throw OutputError(concat(output, ": ", cause, "; choose another output, or give --force"));
}

/// Replacing a missing or empty file loses nothing.
bool has_contents(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored);
}

/// The hash of a file's contents, seeded with `name`. Empty if the file cannot be read.
std::string receipt_for(const fs::path& name, const fs::path& contents) {
  try {
    return hash_text(hash_bytes(MappedFile(contents).bytes(), hash_bytes(name.filename().string())));
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

OutputGuard::OutputGuard(bool force, const std::vector<fs::path>& inputs) : force_(force) {
  for (const fs::path& input : inputs) {
    if (!input.empty()) inputs_.insert(resolved(input));
  }
}

void OutputGuard::check_not_input(const fs::path& output) const {
  if (!force_ && inputs_.contains(resolved(output))) refuse(output, "writing it would overwrite an input");
}

void OutputGuard::check(const fs::path& output) const {
  std::error_code ignored;
  const fs::file_status status = fs::status(output, ignored);
  if (!fs::exists(status)) return;
  if (!fs::is_regular_file(status))
    throw OutputError(concat(output, ": cannot write: it exists and is not a regular file"));
  if (force_) return;
  check_not_input(output);
  // Judged by the mode, so that it holds for the superuser too.
  if ((status.permissions() & fs::perms::owner_write) == fs::perms::none) refuse(output, "it is read-only");
  if (has_contents(output) && !is_unchanged_output(output))
    refuse(output, "it exists, and kinetok did not write it or it has changed since");
}

bool OutputGuard::is_unchanged_output(const fs::path& path) const {
  return has_receipt(folder_of(path), receipt_for(path, path));
}

void OutputGuard::write(const fs::path& output, std::string_view bytes) const {
  AtomicFile file(output);
  file.write(bytes);
  commit(file);
}

void OutputGuard::commit(AtomicFile& file) const {
  check(file.path());
  const fs::path folder = folder_of(file.path());
  const std::string receipt = receipt_for(file.path(), file.temporary());
  if (!has_contents(file.path()) || !has_receipt(folder, receipt)) {
    // The receipt comes first, so that a kill leaves no file without one. The leading newline ends a torn line.
    append_to_file(folder / kReceiptsFile, "\n" + receipt);
    const std::scoped_lock lock(mutex_);
    if (const auto known = receipts_.find(folder); known != receipts_.end()) known->second.insert(receipt);
  }
  file.commit();
}

void OutputGuard::write_model(const std::map<fs::path, std::string>& files) const {
  for (const auto& [path, bytes] : files) {
    check_not_input(path);
    if (!force_ && has_contents(path) && MappedFile(path).bytes() != bytes)
      refuse(path, "it exists, and belongs to another model or is no model");
  }
  for (const auto& [path, bytes] : files) write_file(path, bytes);
}

bool OutputGuard::has_receipt(const fs::path& folder, const std::string& receipt) const {
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = receipts_.try_emplace(folder);
  if (is_new) {
    std::ifstream lines(folder / kReceiptsFile);
    for (std::string line; lines >> line;) known->second.insert(line);
  }
  return known->second.contains(receipt);
}

void expect_extension(const fs::path& output, const std::vector<std::string>& extensions) {
  if (std::ranges::count(extensions, extension_of(output)) == 0)
    fail_usage(output, ": expected an output name that ends in ", join(extensions, " or "));
}

bool names_one_file(const fs::path& output, const std::string& extension) {
  std::error_code ignored;
  if (!output.has_extension() || fs::is_directory(output, ignored)) return false;
  if (extension_of(output) == extension) return true;
  fail_usage(output, ": expected a name that ends in ", extension, ", or a folder (end it with /)");
}

}  // namespace kinetok
