#include "commands.h"

#ifdef _WIN32
#include <windows.h>

/// Windows gives `main` its arguments in a code page that lacks most letters, so they are taken as UTF-16.
int wmain(int argc, wchar_t** wide) {
  SetConsoleOutputCP(CP_UTF8);
  std::vector<std::u8string> words;
  std::vector<char*> argv(argc + 1);
  for (wchar_t* word : std::span(wide, argc)) words.push_back(std::filesystem::path(word).u8string());
  for (int i = 0; i < argc; ++i) argv[i] = reinterpret_cast<char*>(words[i].data());
  return kinetok::run_program(argc, argv.data(), {});
}
#else
int main(int argc, char** argv) { return kinetok::run_program(argc, argv, {}); }
#endif
