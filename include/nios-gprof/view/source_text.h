/* The text of source files, as far as it can be found and is still what was compiled. */
#ifndef NIOS_GPROF_SOURCE_TEXT_H
#define NIOS_GPROF_SOURCE_TEXT_H

#include "nios-gprof/base/input.h"
#include "nios-gprof/program/image.h"

/* One line without its ending. The bytes are the file's own: any encoding, and no final NUL. */
struct text_line {
    const char *bytes;
    size_t size;
};

enum source_state {
    SOURCE_FOUND,
    SOURCE_NEWER,   /* than the image, though nothing shows that its lines have moved */
    SOURCE_CHANGED, /* the image has code from lines that now hold none */
    SOURCE_MISSING,
};

struct source_text {
    enum source_state state;
    ARRAY(struct text_line) lines; /* line n is items[n - 1]; none if it is changed or missing */

    /* Private. */
    const struct source_file *file;
    struct input input;
    char *path;
    struct error *error;
    bool *checked; /* per batch of functions */
    uint32_t stray_line;
};

/* Set the first two members; the rest start zeroed. */
struct source_texts {
    const struct image *image;
    /* Colon-separated. A file is sought where it was compiled, then here under ever shorter ends of
       its path. */
    const char *search_path;
    ARRAY(struct source_text *) by_file;
};

/* A file that `function` has code from, checked against that code and its neighbours'. */
const struct source_text *source_text_of(struct source_texts *texts, const struct source_file *file,
                                         uint32_t function);
/* Fails if the output at `path`, which may be NULL, is one of the files. */
MUST_CHECK struct error *source_texts_protect(const struct source_texts *texts, const char *path);
/* Says which files were missing or in doubt, unless `notices` is NULL. */
void source_texts_close(struct source_texts *texts, struct notices *notices);

#endif
