/* Shared memory as x86 has it. A thread's stores wait in its own first-in, first-out buffer, and
 * reach memory at any later time. Its loads see its own buffer first. So a load can overtake an
 * earlier store to another cell, unless a fence comes between them.
 *
 * Define THREADS and CELLS first. Threads are numbered from zero. */

#define CAPACITY 4

byte memory[CELLS];

typedef Buffer {
  byte length;
  byte cell[CAPACITY];
  byte value[CAPACITY]
};
Buffer buffers[THREADS];

hidden byte at;

#define drained(thread) (buffers[thread].length == 0)

/* Inside a d_step. */
inline commit_oldest(thread) {
  memory[buffers[thread].cell[0]] = buffers[thread].value[0];
  for (at : 1 .. CAPACITY - 1) {
    buffers[thread].cell[at - 1] = buffers[thread].cell[at];
    buffers[thread].value[at - 1] = buffers[thread].value[at]
  }
  buffers[thread].cell[CAPACITY - 1] = 0;
  buffers[thread].value[CAPACITY - 1] = 0;
  buffers[thread].length--
}

inline store(thread, target, new_value) {
  d_step {
    buffers[thread].length < CAPACITY;
    buffers[thread].cell[buffers[thread].length] = target;
    buffers[thread].value[buffers[thread].length] = new_value;
    buffers[thread].length++
  }
}

inline load(thread, source, result) {
  d_step {
    result = memory[source];
    for (at : 0 .. CAPACITY - 1) {
      if
      :: at < buffers[thread].length && buffers[thread].cell[at] == source ->
         result = buffers[thread].value[at]
      :: else
      fi
    }
    skip
  }
}

inline fence(thread) {
  drained(thread)
}

/* Taking a lock is an atomic exchange, and so a fence. Releasing it is a plain store. */
inline lock(thread, which) {
  d_step { drained(thread) && memory[which] == 0 -> memory[which] = 1 }
}

inline unlock(thread, which) {
  store(thread, which, 0)
}

active [THREADS] proctype Hardware() {
end:
  do
  :: d_step { !drained(_pid) -> commit_oldest(_pid) }
  od
}
