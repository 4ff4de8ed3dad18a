# make                         the serial programs
# make CC="heddle cc --xmp"    for mpirun
CFLAGS = -O2
LDLIBS = -lm

all: laplace dgemm
