// The release that these headers belong to, for C and C++. The build reads it from here.
#ifndef HEDDLE_VERSION_H
#define HEDDLE_VERSION_H

// NOLINTBEGIN(*-macro-to-enum): they are for #if.
#define HEDDLE_VERSION_MAJOR 0
#define HEDDLE_VERSION_MINOR 1
#define HEDDLE_VERSION_PATCH 0
// NOLINTEND(*-macro-to-enum)

#endif
