// The steps that are on the path of every task. On x86-64 they are spelt as the instructions that
// compilers do not choose for an atomic. They are macros, so that C and C++ can share them.
//
// HEDDLE_ADVANCE and HEDDLE_INVERT are releasing stores to a word of 8 bytes that only this thread
// writes. HEDDLE_TEST is an acquiring load of a word of 4 bytes, which the compiler keeps behind
// every earlier store: `found` says whether any bit is set. HEDDLE_TEST_WITH counts those of `seen`
// too, and may change it.
//
// HEDDLE_FIND_AGAIN works an address out anew. Otherwise the compiler would hold it in a register,
// which the whole function must then save and restore.
#ifndef HEDDLE_DETAIL_STEPS_H
#define HEDDLE_DETAIL_STEPS_H

#ifdef __SANITIZE_THREAD__
#define HEDDLE_UNDER_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HEDDLE_UNDER_THREAD_SANITIZER
#endif
#endif

#if defined(__x86_64__) && !defined(HEDDLE_UNDER_THREAD_SANITIZER) && !defined(__CUDACC__)

// The braces hold each instruction in AT&T's syntax, and then in Intel's.
#define HEDDLE_ADVANCE(word, bytes) \
  __asm__ volatile("add{q %1, %0| qword ptr %0, %1}" : "+m"(word) : "er"(bytes) : "memory")
#define HEDDLE_INVERT(word) __asm__ volatile("not{q| qword ptr} %0" : "+m"(word) : : "memory")
#define HEDDLE_TEST(found, word) \
  __asm__ volatile("cmp{l $0, %1| dword ptr %1, 0}" : "=@ccnz"(found) : "m"(word) : "memory")
#define HEDDLE_TEST_WITH(found, word, seen) \
  __asm__ volatile("or{l %2, %1| %1, %2}" : "=@ccnz"(found), "+r"(seen) : "m"(word) : "memory")
#define HEDDLE_FIND_AGAIN(address, place) \
  __asm__ volatile("lea{q %1, %0| %0, %1}" : "=r"(address) : "m"(place))

#else

#define HEDDLE_ADVANCE(word, bytes) __atomic_store_n(&(word), (word) + (bytes), __ATOMIC_RELEASE)
#define HEDDLE_INVERT(word) __atomic_store_n(&(word), ~(word), __ATOMIC_RELEASE)
#define HEDDLE_TEST(found, word)       \
  __asm__ volatile("" : : : "memory"); \
  (found) = __atomic_load_n(&(word), __ATOMIC_ACQUIRE) != 0
#define HEDDLE_TEST_WITH(found, word, seen) \
  (found) = (__atomic_load_n(&(word), __ATOMIC_RELAXED) | (seen)) != 0
#define HEDDLE_FIND_AGAIN(address, place) ((address) = &(place))

#endif
#endif
