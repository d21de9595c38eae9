/* The runtime's lines are a marker, a space and one word. A log may have anything around them, may
   have lost the line endings between them, and may have wrapped them. */
#ifndef NIOS_GPROF_SOURCE_MARKED_WORDS_H
#define NIOS_GPROF_SOURCE_MARKED_WORDS_H

#include "src/source/console/lines.h"

#define DUMP_MARKER "@gprof"
#define STACK_MARKER "@stk"

/* The value of each character that a word may hold, plus one. */
extern const uint8_t word_digits[256];

/* Takes the next marker, in either case, and its word off the front of `rest`. */
bool line_take_marked_word(struct line *rest, const char *marker, struct line *word);

/* Starts with the first three set, and the rest zeroed. */
struct marked_words {
    const char *marker;
    bool (*next_line)(void *context, struct line *line);
    void *context;

    struct line rest;
    unsigned joins;
    ARRAY(char) joined;
};

/* A word is valid until the next call. */
bool marked_words_next(struct marked_words *words, struct line *word);
/* For a word that makes no sense: if it ended its line, adds what begins the next. */
bool marked_words_extend(struct marked_words *words, struct line *word);
void marked_words_deinit(struct marked_words *words);

#endif
