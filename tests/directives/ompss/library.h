// Function tasks whose definitions are in another file.
#ifndef LIBRARY_H
#define LIBRARY_H

#pragma omp task out([count] values)
void fill(int count, long* values, long seed);

#pragma omp task in([count] x)inout([count] y) priority(urgency)
void add(int count, const long x[], long* restrict y, int urgency);

#define ADD_ALL(count, x, y) add(count, x, y, -100000)

#endif
