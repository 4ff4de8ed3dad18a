// The arithmetic of XcalableMP's loops, which is compiled into the user's code.
#ifndef HEDDLE_DETAIL_XMP_LOOPS_H
#define HEDDLE_DETAIL_XMP_LOOPS_H

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(*-member-init)

/// A node's indices are runs of `width`, which start `period` apart from `phase` on. That is below
/// them all. With no period they are one run.
struct heddle_xmp_axis {
  long long phase, width, period;
  long long skipped;  // The position of an array's first element.
};

struct heddle_xmp_owned {
  long begin, end;
  long core_begin, core_end;  // The same before `expand` or `margin`.
  long lowest, highest;       // Of the whole template.
  struct heddle_xmp_axis runs;
};

/// A node's share of one loop. `end` is left out.
struct heddle_xmp_loop {
  long first, end, step;
  // For a cyclic dimension.
  long run_begin, run_end;
  long shift;  // An index in this run, less its position.
  struct heddle_xmp_axis runs;
};

/// Ends the program if the loop has an iteration outside its template, which no node would run.
__attribute__((visibility("default"), cold)) void heddle_xmp_check_loop(long lowest, long highest,
                                                                        long first, long bound,
                                                                        long step);

static __inline__ long heddle_xmp_position(const struct heddle_xmp_axis* axis, long index) {
  const long long past = index - axis->phase;
  const long long position =
      axis->period == 0 ? index : (past / axis->period * axis->width) + (past % axis->period);
  return (long)(position - axis->skipped);
}

static __inline__ int heddle_xmp_owns(const struct heddle_xmp_owned* owned, long index) {
  const struct heddle_xmp_axis* runs = &owned->runs;
  return index >= owned->core_begin && index < owned->core_end &&
         (runs->period == 0 || (index - runs->phase) % runs->period < runs->width);
}

/// The least multiple of `step` that is at least `distance`. Both are positive.
static __inline__ long heddle_xmp_whole_steps(long distance, long step) {
  return step == 1 ? distance : (distance + step - 1) / step * step;
}

/// The loop stops before `bound`. Both results lie between that and `first`, so they fit its index.
static __inline__ struct heddle_xmp_loop heddle_xmp_share(const struct heddle_xmp_owned* owned,
                                                          long first, long bound, long step) {
  struct heddle_xmp_loop loop = {first, first, step, 0, 0, 0, owned->runs};
  if (step == 0 || first < owned->lowest || first > owned->highest || bound < owned->lowest - 1 ||
      bound > owned->highest + 1) {
    heddle_xmp_check_loop(owned->lowest, owned->highest, first, bound, step);
  }
  if (step > 0) {
    const long start =
        first < owned->begin ? first + heddle_xmp_whole_steps(owned->begin - first, step) : first;
    const long end = bound < owned->end ? bound : owned->end;
    loop.first = start < end ? start : first;
    loop.end = start < end ? end : first;
  } else if (step < 0) {
    const long start =
        first >= owned->end ? first - heddle_xmp_whole_steps(first - owned->end + 1, -step) : first;
    const long end = bound >= owned->begin ? bound : owned->begin - 1;
    loop.first = start > end ? start : first;
    loop.end = start > end ? end : first;
  }
  return loop;
}

/// The first of the loop's values from `index` on that this node owns, or else its end.
static __inline__ long heddle_xmp_seek(struct heddle_xmp_loop* loop, long index) {
  const long width = (long)loop->runs.width;
  const long period = (long)loop->runs.period;
  while (period != 0 && (loop->step > 0 ? index < loop->end : index > loop->end)) {
    const long into = (index - (long)loop->runs.phase) % period;
    if (into < width) {
      loop->run_begin = index - into;
      loop->run_end = loop->run_begin + width;
      loop->shift = index - heddle_xmp_position(&loop->runs, index);
      return index;
    }
    index += loop->step > 0 ? heddle_xmp_whole_steps(period - into, loop->step)
                            : -heddle_xmp_whole_steps(into - width + 1, -loop->step);
  }
  return period != 0 ? loop->end : index;
}

/// With a step of 1 it needs no division.
static __inline__ long heddle_xmp_next(struct heddle_xmp_loop* loop, long index) {
  const long gap = (long)(loop->runs.period - loop->runs.width);
  index += loop->step;
  if ((index >= loop->run_begin && index < loop->run_end) || loop->runs.period == 0) {
    return index;
  }
  if (loop->step != 1) {
    return heddle_xmp_seek(loop, index);
  }
  loop->run_begin = index + gap;
  loop->run_end += (long)loop->runs.period;
  loop->shift += gap;
  return loop->run_begin < loop->end ? loop->run_begin : loop->end;
}

// NOLINTEND(*-member-init)
#ifdef __cplusplus
}
#endif

#endif
