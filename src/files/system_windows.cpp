#include <windows.h>

#include <algorithm>
#include <system_error>

#include "files/system.h"

namespace kinetok::system {
namespace {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr size_t kLongestPath = 32768;

[[noreturn]] void throw_error(DWORD code = GetLastError()) {
  throw std::system_error(static_cast<int>(code), std::system_category());
}

HANDLE native(Handle file) { return reinterpret_cast<HANDLE>(file); }

/// Without this prefix, Windows refuses a path of more than 260 letters.
std::wstring unlimited(const std::filesystem::path& path) {
  std::wstring whole = std::filesystem::absolute(path).lexically_normal().make_preferred().native();
  return whole.size() >= MAX_PATH && !whole.starts_with(LR"(\\)") ? LR"(\\?\)" + whole : whole;
}

Handle open(const std::filesystem::path& path, DWORD access, DWORD sharing, DWORD creation, DWORD flags = 0) {
  return reinterpret_cast<Handle>(
      CreateFileW(unlimited(path).c_str(), access, sharing, nullptr, creation, flags, nullptr));
}

std::filesystem::path file_of(HMODULE module) {
  std::wstring name(kLongestPath, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), kLongestPath));
  return name;
}

}  // namespace

std::string_view map(const std::filesystem::path& path) {
  const Handle file = open(path, GENERIC_READ, kShareAll, OPEN_EXISTING);
  if (file == kNoHandle) throw_error();
  LARGE_INTEGER size{};
  GetFileSizeEx(native(file), &size);
  HANDLE mapping = CreateFileMappingW(native(file), nullptr, PAGE_READONLY, 0, 0, nullptr);
  const void* address = mapping != nullptr ? MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0) : nullptr;
  const DWORD code = GetLastError();
  if (mapping != nullptr) CloseHandle(mapping);
  close(file);
  if (address == nullptr) throw_error(code);
  return {static_cast<const char*>(address), static_cast<size_t>(size.QuadPart)};
}

void unmap(std::string_view bytes) { UnmapViewOfFile(bytes.data()); }

Handle create_new(const std::filesystem::path& path) {
  const Handle file = open(path, GENERIC_WRITE, kShareAll, CREATE_NEW);
  if (file == kNoHandle && GetLastError() != ERROR_FILE_EXISTS) throw_error();
  return file;
}

void write(Handle file, std::string_view bytes) {
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    const auto count = static_cast<DWORD>(std::min<size_t>(bytes.size(), 1 << 30));
    if (WriteFile(native(file), bytes.data(), count, &written, nullptr) == 0) throw_error();
  }
}

void sync(Handle file) {
  if (FlushFileBuffers(native(file)) == 0) throw_error();
}

void close(Handle file) { CloseHandle(native(file)); }

void remove_if_abandoned(const std::filesystem::path& path) {
  // Opening without sharing fails while the writer has the file open.
  close(open(path, GENERIC_WRITE | DELETE, 0, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT));
}

void check_writable(const std::filesystem::path& folder) {
  const Handle opened = open(folder, FILE_ADD_FILE, kShareAll, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (opened == kNoHandle) throw_error();
  close(opened);
}

Handle lock(const std::filesystem::path& path, bool wait) {
  constexpr DWORD kPauseMilliseconds = 2;
  constexpr int kMostDenials = 500;
  // Windows locks no folders, so a file that vanishes with its handle stands in.
  const std::filesystem::path name = std::filesystem::is_directory(path) ? path / ".kinetok-lock" : path;
  for (int denials = 0;; Sleep(kPauseMilliseconds)) {
    const Handle file = open(name, GENERIC_WRITE, 0, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE);
    if (file != kNoHandle) return file;
    // Access is also denied for a moment while the last holder's file vanishes.
    const DWORD code = GetLastError();
    if (code != ERROR_SHARING_VIOLATION && ++denials > kMostDenials) throw_error(code);
    if (code == ERROR_SHARING_VIOLATION && !wait) return kNoHandle;
  }
}

std::filesystem::path own_program() { return file_of(nullptr); }

std::filesystem::path own_code_file() {
  static const wchar_t kInThisFile = 0;
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     &kInThisFile, &module);
  return file_of(module);
}

}  // namespace kinetok::system
