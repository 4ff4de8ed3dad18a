// DebugInfo for builds without libdw's headers.
#include "platform/symbols.hpp"

namespace heddle::platform {

std::unique_ptr<DebugInfo> DebugInfo::open(const std::string& /*path*/) { return nullptr; }

}  // namespace heddle::platform
