/* The image's instructions. Each part of a function is decoded once, from its start, so that an
   instruction is seen with what leads up to it: an IT block, an address built in two steps. */
#ifndef NIOS_GPROF_INSTRUCTIONS_H
#define NIOS_GPROF_INSTRUCTIONS_H

#include "nios-gprof/program/image.h"

struct instructions {
    const struct instruction *items; /* by address; valid until instruction_index_destroy */
    size_t count;
};

struct instruction_index;

/* Without a scanner, there are no instructions. */
struct instruction_index *instruction_index_create(const struct image *image);
void instruction_index_destroy(struct instruction_index *index);
struct instructions instructions_of_extent(struct instruction_index *index, uint32_t extent);
/* The same for any range, and valid only until the next call with this index. */
struct instructions instructions_between(struct instruction_index *index, uint64_t start,
                                         uint64_t end);

/* Also decodes what no function covers. False where the image holds no code. */
bool instruction_at(struct instruction_index *index, uint64_t address,
                    struct instruction *instruction);
/* False unless a call returns to this address, which has no mode bit. */
bool instruction_call_before(struct instruction_index *index, uint64_t return_address,
                             struct instruction *call);

#endif
