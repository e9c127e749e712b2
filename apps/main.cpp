#include "commands.h"

int main(int argc, char** argv) { return kinetok::run_program(argc, argv, {}); }
