# Needs heddle.pc on PKG_CONFIG_PATH.
CFLAGS = -O2 $(shell pkg-config --cflags heddle)
LDLIBS = $(shell pkg-config --libs heddle) -lm

heat: heat.c
