// Small programs for the tests in this folder. Each is chosen by its name on the command line. A
// comment such as "at: writer" lets a test find a line's number.
#pragma once

#include <cstdio>
#include <map>
#include <string>

inline int run_specimen(const std::map<std::string, void (*)()>& specimens, int argc, char** argv) {
  const auto found = specimens.find(argc > 1 ? argv[1] : "");
  if (found == specimens.end()) {
    std::fprintf(stderr, "there is no such specimen\n");
    return 2;
  }
  found->second();
  return 0;
}

#define SPECIMEN(name) {#name, name}
