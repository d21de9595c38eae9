/* One line of the runtime's stack sampler, as nios-gprof-formats(5) describes it. */
#ifndef NIOS_GPROF_SOURCE_STACK_LINE_H
#define NIOS_GPROF_SOURCE_STACK_LINE_H

#include "src/source/console/lines.h"
#include "src/source/runtime/build_identity.h"

enum { STACK_BUILDS = 32, STACK_LAST_NUMBER = 63, STACK_ENDING_DIGITS = 8 };
/* The slots before the stack's own words. */
enum { SLOT_LINK, SLOT_FRAME_POINTER, SLOT_SPARE_LINK, REGISTER_SLOTS };

struct stack_word {
    uint64_t slot;
    uint32_t value; /* a code address without its mode bit, or the slot that it points to */
    bool is_pointer;
};

/* All of a line but its ending. Starts zeroed, and is reused from line to line. */
struct stack_fields {
    uint32_t sum;   /* of the fields, from which the checksum is made */
    uint32_t build; /* ties a sample to the identity that has the same */
    bool is_identity;

    uint32_t version, rate;
    struct build_identity identity;

    uint32_t pc, exception;
    ARRAY(char) task;               /* raw and terminated, so "" for none */
    ARRAY(struct stack_word) words; /* by slot */
};

struct stack_ending {
    uint32_t number; /* 0 for the first sample of a run; then 1 to STACK_LAST_NUMBER, over again */
    uint32_t weight; /* the ticks that the sample stands for */
    uint32_t checksum;
};

/* For a word of more than STACK_ENDING_DIGITS. */
static inline struct line stack_line_fields(struct line word)
{
    return (struct line){word.start, word.end - STACK_ENDING_DIGITS};
}

/* False if the word after the marker is damaged. */
bool stack_line_parse(struct stack_fields *fields, struct stack_ending *ending, struct line word);
void stack_fields_deinit(struct stack_fields *fields);

/* False if the checksum does not hold for fields of that sum. */
bool stack_ending_parse(struct stack_ending *ending, struct line word, uint32_t sum);

#endif
