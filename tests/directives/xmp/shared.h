// Directives and aligned arrays that two files share.
#ifndef SHARED_H
#define SHARED_H

#include "serial.h"

enum { N = 17, M = 7 };

#pragma xmp nodes line[*]
#pragma xmp nodes grid(*, *)
#pragma xmp template cells[N][M]
#pragma xmp distribute cells[block][block] onto grid

extern long field[N][M], other[][M];
#pragma xmp align[i][j] with cells[i][j] ::field, other
#pragma xmp shadow field[1][1]

void relax(void);
long total_of_fields(void);

#endif
