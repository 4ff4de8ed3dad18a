# Needs heddle-fortran.pc on PKG_CONFIG_PATH.
FC = gfortran
FFLAGS = -O2

membrane: membrane.f90
	$(FC) $(FFLAGS) $< $(shell pkg-config --cflags --libs heddle-fortran) -o $@
