/* The programs that write gmon files, and what each does differently. */
#ifndef NIOS_GPROF_SOURCE_PRODUCERS_H
#define NIOS_GPROF_SOURCE_PRODUCERS_H

#include "src/source/console/lines.h"
#include "src/source/gmon/gmon.h"

/* What a producer is recognised by. */
struct clues {
    const struct gmon *gmon;
    const struct image *image; /* may be NULL */
    struct target target;      /* all zero without an image */
};

/* Undoes the quirks of the file's producer, and names it. Returns false if that producer would
   have written the image's own pointer size and byte order, and the file has another. */
bool producer_correct(struct gmon *gmon, const struct clues *clues, struct profile_source *source);

/* Where the bins of a histogram begin. Only its three numbers and the machine decide, so a sum
   has the geometry of its inputs. */
struct bin_geometry producer_geometry(uint64_t low, uint64_t high, uint64_t bin_count,
                                      const struct target *target, const struct image *image);

/* The rate of a 4.3BSD file for this machine, or 0. */
double producer_implied_rate(const struct target *target);

/* What a console line says about the runtime's failure to profile, or NULL. */
const char *producer_complaint(struct line line);

#endif
