// For the host and for the kernels.
#ifndef MOVES_H
#define MOVES_H

#ifndef SHIFT
#define SHIFT 0
#endif

struct point {
  int x, y;
};

#endif
