"""Random GungHo kernels and built-ins, and invokes of them."""

KERNELS = 10
FIELDS = {"v0": ["a1", "a2", "a3"], "v2": ["b1", "b2"], "v3": ["c1", "c2", "c3"]}


def kernel(random, name):
    """Gives its source, the spaces of its result and its input, and whether it also sums."""
    out, given = random.choices(list(FIELDS), k=2)
    sums = random.random() < 0.4
    access = random.choice(
        ["gh_write", "gh_rw"] if out == "v3" else ["gh_inc", "gh_inc", "gh_write"]
    )
    start = {"gh_write": "", "gh_inc": "y(map(df) + k) + ", "gh_rw": "y(map(df) + k) / 2 + "}[
        access
    ]
    own_map = "" if given == out else "ndf2, map2, "
    map2 = "map" if given == out else "map2"
    source = f"""module {name}_mod
use lfric
implicit none
type, extends(kernel_type) :: {name}
type(arg_type) :: meta_args({2 + sums}) = &
[arg_type({access}, {out}, fe, .true., .false., .false.), &
arg_type(gh_read, {given}, fe){", arg_type(gh_sum, r_scalar)" * sums}]
integer :: iterates_over = cells
contains
procedure, nopass :: {name}_code
end type
contains
subroutine {name}_code(nlayers, ndf, map, basis, y, {own_map}x{", total" * sums})
integer :: nlayers, ndf, map(ndf), k, df{", ndf2, map2(ndf2)" * bool(own_map)}
real(dp) :: basis(:, :, :, :, :), y(*), x(*){", total" * sums}
do k = 0, nlayers - 1
do df = 1, ndf
y(map(df) + k) = {start}sum(x({map2} + k)) * sum(basis(df, 1, 2, 1, :)) / {random.randint(3, 9)}
end do
{f"total = total + x({map2}(1) + k)" * sums}
end do
end subroutine
end module
"""
    return source, (out, given, sums)


def call(random, kernels):
    if random.random() < 0.55:
        name, (out, given, sums) = random.choice(list(kernels.items()))
        y = random.choice(FIELDS[out])
        x = random.choice([each for each in FIELDS[given] if each != y])
        return f"{name}({y}, {x}{', s' * sums})"
    x, y, z = random.choices(random.choice(list(FIELDS.values())), k=3)
    a = random.choice(["0.5", "-0.25_dp", "s"])
    return random.choice(
        [
            f"axpy({y}, {a}, {x})",
            f"combine({z}, {a}, {x}, 0.125, {y})",
            f"copy({y}, {x})",
            f"scale({y}, 0.5)",
            f"multiply({z}, {x}, {y})",
            f"inner_product(t, {x}, {y})",
            f"sum_of(s, {x})",
            "set(s, 0.25)",
        ]
    )


def routine(random, number, kernels):
    calls = ", &\n".join(call(random, kernels) for _ in range(random.randint(2, 7)))
    mesh = random.choice(["cubed_sphere(9, 2)", "periodic_plane(20, 17, 3)", "cubed_sphere(2, 1)"])
    names = [name for each in FIELDS.values() for name in each]
    made = "\n".join(
        f"call fill({name}, function_space_type(mesh, {space}, {order}), {name[1]})"
        for space, each in FIELDS.items()
        for order in [random.randint(0, 1)]
        for name in each
    )
    shown = "\n".join(f"call show({number}, {name}, s, t)" for name in names)
    return f"""subroutine case_{number}()
type(mesh_type) :: mesh
type(field_type) :: {", ".join(names)}
real(dp) :: s, t
integer :: step
mesh = {mesh}
{made}
t = 0
do step = 1, 2
s = 0.5
call invoke({calls})
end do
{shown}
end subroutine
"""


def model(random, invokes):
    """Gives the files. Each line of its output has a hash of a field and the sums, twice."""
    made = {f"k{number}": kernel(random, f"k{number}") for number in range(KERNELS)}
    files = {f"{name}_mod.f90": source for name, (source, _) in made.items()}
    kernels = {name: shape for name, (_, shape) in made.items()}
    uses = "\n".join(f"use {name}_mod, only: {name}" for name in kernels)
    files["model.f90"] = f"""program model
use lfric
{uses}
implicit none
{"".join(f"call case_{number}(){chr(10)}" for number in range(invokes))}
contains
{"".join(routine(random, number, kernels) for number in range(invokes))}
subroutine fill(field, space, axis)
type(field_type) :: field
type(function_space_type) :: space
integer :: axis
field = coordinate_field(space, axis)
field%data = modulo(field%data * 37.1_dp, 1.0_dp) / 9
end subroutine
subroutine show(number, field, s, t)
type(field_type) :: field
integer :: number, at
integer(8) :: hash
real(dp) :: s, t
real(dp), allocatable :: whole(:)
call field%gather(whole)
whole = [whole, s, t]
hash = 0
do at = 1, size(whole)
hash = ieor(ishftc(hash, 7), transfer(whole(at), hash))
end do
if (on_master()) print *, number, hash, hash
end subroutine
end program
"""
    return files


def steps(random):
    def loop():
        return random.randint(0, 4)

    choices = [
        lambda: f"fuse {(first := loop())} {first + 1}",
        lambda: f"reorder {loop()} {loop()}",
        lambda: f"{random.choice(['colour', 'openmp', 'openacc'])} {loop()}",
        lambda: random.choice(["fuse", "colour", "openmp", "optimise"]),
    ]
    return [random.choice(choices)() for _ in range(8)]
