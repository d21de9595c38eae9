/* What we tell the compiler about a function. */
#ifndef NIOS_GPROF_ATTRIBUTES_H
#define NIOS_GPROF_ATTRIBUTES_H

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
