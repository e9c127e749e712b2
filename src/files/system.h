#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

/// What `std::filesystem` lacks. POSIX and Windows each have a source file. Failures are `std::system_error`.
namespace kinetok::system {

using Handle = intptr_t;
constexpr Handle kNoHandle = -1;

/// Maps a regular file that is not empty, read-only.
std::string_view map(const std::filesystem::path& path);
void unmap(std::string_view bytes);

/// Makes a file, and marks it as in use until it is closed. Returns `kNoHandle` if the name is taken.
Handle create_new(const std::filesystem::path& path);
void write(Handle file, std::string_view bytes);
/// Returns once the file's bytes are on the disk.
void sync(Handle file);
void close(Handle file);
/// Removes a file that `create_new` made, unless it is still in use. Never throws.
void remove_if_abandoned(const std::filesystem::path& path);

/// Throws unless files can be made in `folder`. Changes nothing on disk.
void check_writable(const std::filesystem::path& folder);

/// Takes an exclusive advisory lock on a folder or a file (made if missing), until `close`. Without `wait`, returns
/// `kNoHandle` if another process has the lock. Always succeeds on a file system that has no locks.
Handle lock(const std::filesystem::path& path, bool wait);

/// The path of the running executable.
std::filesystem::path own_program();
/// The path of the shared library that holds this code, or else of the running executable.
std::filesystem::path own_code_file();

}  // namespace kinetok::system
