// Loads and unloads a plugin. This program does not link Heddle, so nothing else keeps it loaded.
#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <thread>

int main(int /*argc*/, char** argv) {
  for (int round = 0; round < 3; ++round) {
    void* plugin = dlopen(argv[1], RTLD_NOW);
    if (plugin == nullptr) {
      std::puts(dlerror());
      return 1;
    }
    auto* sum_below = reinterpret_cast<long (*)(int)>(dlsym(plugin, "sum_below"));
    std::thread([&] { std::printf("call %ld\n", sum_below(1000)); }).join();
    dlclose(plugin);
    std::this_thread::sleep_for(std::chrono::milliseconds(5 * round));
  }
}
