#include "xmp/objects.hpp"

#include <heddle/error.hpp>

#include "xmp/runtime.hpp"

namespace heddle::xmp {

std::list<heddle_xmp_object>& objects() {
  static auto* const all = new std::list<heddle_xmp_object>;
  return *all;
}

heddle_xmp_object& object_of(const heddle_xmp_handle* handle) {
  if (handle->descriptor == nullptr) {
    static_cast<void>(all_nodes());
    throw error("a name is used before the directive that declares it has run");
  }
  return *handle->descriptor;
}

void release_all_objects() {
  while (!objects().empty()) {
    heddle_xmp_release(objects().back().handle);
  }
}

}  // namespace heddle::xmp

using namespace heddle::xmp;

void heddle_xmp_release(heddle_xmp_handle* handle) {
  if (handle->descriptor == nullptr) {
    return;
  }
  if (handle->descriptor->array) {
    or_stop([&] { handle->descriptor->array->deallocate(); });
  }
  objects().remove_if([&](const heddle_xmp_object& one) { return one.handle == handle; });
  *handle = {};
}
