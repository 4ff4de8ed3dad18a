# make                                   the serial programs
# make CC="heddle cc --ompss"            on all cores, OpenCL devices and ranks
# make CC="heddle cc --ompss" CUDA=yes   and on CUDA too
CFLAGS = -O2
LDLIBS = -lm

all: nbody cholesky

nbody: nbody.o
cholesky: cholesky.o
nbody.o: nbody.h nbody.cl
cholesky.o: cholesky.cl

ifdef CUDA
CPPFLAGS += -DWITH_CUDA
nbody: nbody_cuda.o
cholesky: LDLIBS += -lcublas
endif

%.o: %.cu nbody.h
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@
