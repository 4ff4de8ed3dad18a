"""Random GOcean kernels, with metadata that is often wrong, and invokes of them."""

from models import grid_kernel

KERNELS = 18
HELPER = """pure real(go_wp) function at(q, x, y)
real(go_wp), intent(in) :: q(:, :)
integer, intent(in) :: x, y
at = q(x, y)
end function"""
MINUS = " - &\n"
FIELDS = ["f1", "f2", "f3", "f4", "f5", "t1", "t2"]  # The last two may be temporaries.
POINTS = ["go_u_points", "go_v_points", "go_t_points", "go_f_points"]


def kernel(random, name):
    """Gives its source, and whether each of its inputs must differ from its output."""
    over = random.choice(["go_internal_pts"] * 6 + ["go_all_pts", "go_external_pts", "every"])
    reaches = [
        random.choice([0, 0, 1, 1, 2]) * (over != "every") for _ in range(random.randint(1, 2))
    ]
    terms = [
        f"in{at}(i + ({random.randint(-reach, reach)}), j + ({random.randint(-reach, reach)}))"
        for at, reach in enumerate(reaches)
        for _ in range(2)
    ]
    value = f"0.3d0 * ({MINUS.join(terms)}) + s * in0(i, j)"
    body = random.choice(
        [
            f"out(i, j) = {value}",
            f"out(i, j) = {value}",
            f"out(i, j) = 0.5d0 * out(i, j) + {value}",
            f"real(go_wp) :: f1\nf1 = {value}\nif (f1 < 0.1d0) return\nout(i, j) = f1",
            f"out(i, j) = sin({value})",
            f"out(i, j) = (0.5d0 + abs({value}))**s",
            f"out(i, j) = at(in0, i - {reaches[0]}, j) - ({value})",
            f"integer :: d\ndo d = -{reaches[0]}, 0\nout(i, j) = in0(i, j + d) + {value}\nend do",
            f"out(i, j) = hidden * ({value})",
        ]
    )
    entries = [f"go_write, {'go_every' if over == 'every' else 'go_ct'}, go_pointwise"]
    entries += ["go_read, go_cu, go_pointwise"] * len(reaches) + [
        "go_read, go_r_scalar, go_pointwise"
    ]
    arguments = ", ".join(["out", *(f"in{at}" for at in range(len(reaches))), "s"])
    head = "real(go_wp), private :: hidden = 0.75d0"
    source = grid_kernel(
        name, entries, arguments, body, over.replace("every", "go_all_pts"), head, HELPER
    )
    # Fortran does not say what a second name gives once the first has been written.
    reads_after_writing = "do d" in body
    return source, [reach > 0 or reads_after_writing for reach in reaches]


def call(random, name, distinct, written):
    """Inputs are often what has just been written."""
    out = random.choice(FIELDS)
    inputs = [
        random.choice(
            [each for each in FIELDS[:5] + written[-2:] * 2 if each != out or not differs]
        )
        for differs in distinct
    ]
    written.append(out)
    return f"{name}({', '.join([out, *inputs])}, {random.choice(['0.25', '-0.5d0', '2', 'rate'])})"


def routine(random, number, kernels):
    written = []
    names = random.choices(list(kernels), k=random.randint(2, 8))
    calls = ", &\n".join(call(random, name, kernels[name], written) for name in names)
    boundaries = ", ".join(random.choices(["go_bc_periodic", "go_bc_external"], k=2))
    offset = random.choice(["go_offset_sw", "go_offset_ne"])
    nx, ny = random.choice([(7, 9), (40, 5), (37, 30), (300, 260), (260, 500)])
    made = "\n".join(f"{each} = r2d_field(grid, {random.choice(POINTS)})" for each in FIELDS)
    return f"""subroutine case_{number}()
type(grid_type), target :: grid
type(r2d_field) :: {", ".join(FIELDS)}
integer :: step
grid = grid_type(go_arakawa_c, [{boundaries}, go_bc_none], {offset})
call grid%decompose({nx}, {ny}, halo_width=3)
call grid_init(grid, 1d0, 1d0)
{made}
call fill(f1, 1); call fill(f2, 2); call fill(f3, 3); call fill(f4, 4); call fill(f5, 5)
do step = 1, 2
call invoke({calls})
end do
call show({number}, f1); call show({number}, f2); call show({number}, f3)
call show({number}, f4); call show({number}, f5)
end subroutine
"""


def model(random, invokes):
    """Gives the files. Each line of its output has a hash of a field, and of its whole array."""
    made = {f"k{number}": kernel(random, f"k{number}") for number in range(KERNELS)}
    files = {f"{name}_mod.f90": source for name, (source, _) in made.items()}
    kernels = {name: distinct for name, (_, distinct) in made.items()}
    uses = "\n".join(f"use {name}_mod, only: {name}" for name in kernels)
    files["model.f90"] = f"""program model
use field_mod
use grid_mod
use parallel_mod
{uses}
implicit none
real(8) :: rate = 0.125
{"".join(f"call case_{number}(){chr(10)}" for number in range(invokes))}
contains
{"".join(routine(random, number, kernels) for number in range(invokes))}
subroutine fill(field, seed)
type(r2d_field) :: field
integer :: seed
field%data = modulo(field%grid%xt * 0.37d0 * seed + field%grid%yt * 0.61d0, 1d0)
end subroutine
integer(8) function hash(values)
real(8) :: values(:, :)
integer :: i, j
hash = 0
do j = 1, size(values, 2)
do i = 1, size(values, 1)
hash = ieor(ishftc(hash, 7), transfer(values(i, j), hash))
end do
end do
end function
subroutine show(number, field)
type(r2d_field) :: field
integer :: number
real(8), allocatable :: whole(:, :)
call field%gather_inner_data(whole)
if (on_master()) print *, number, hash(whole), hash(field%data)
end subroutine
end program
"""
    return files


def steps(random):
    def loop():
        return random.randint(0, 3)

    choices = [
        lambda: f"fuse {(first := loop())} {first + random.randint(1, 3)}",
        lambda: f"fuse {(first := loop())} {first + random.randint(1, 3)} shifted",
        lambda: "fuse shifted",
        lambda: f"reorder {loop()} {loop()}",
        lambda: f"tile {loop()} {random.randint(1, 70)} {random.randint(1, 9)}",
        lambda: f"{random.choice(['bounds', 'inline', 'openmp', 'openacc'])} {loop()}",
        lambda: random.choice(["inline", "openmp", "temporaries", "optimise"]),
    ]
    return [random.choice(choices)() for _ in range(8)]
