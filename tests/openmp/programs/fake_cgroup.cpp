// Preloaded, it shows a program the files under $FAKE_PROC in place of its own cgroup's.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

extern "C" [[gnu::visibility("default")]] FILE* fopen64(const char* filename, const char* modes) {
  std::string path = filename;
  if (path == "/proc/self/mountinfo" || path == "/proc/self/cgroup") {
    path = std::getenv("FAKE_PROC") + path.substr(path.rfind('/'));
  }
  return reinterpret_cast<decltype(&fopen64)>(dlsym(RTLD_NEXT, "fopen64"))(path.c_str(), modes);
}
