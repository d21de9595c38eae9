/* A demangled name as a row of pieces: words, "::", single marks, and whole bracketed groups. */
#ifndef NIOS_GPROF_NAME_SYNTAX_H
#define NIOS_GPROF_NAME_SYNTAX_H

#include <stdbool.h>
#include <stdint.h>

/* Members are offsets into `text`. In "int ns::Box<T>::get(int) const [clone .part.0]", the path is
   "ns::Box<T>::get". */
struct name_syntax {
    const char *text;
    uint32_t *piece_end; /* of the piece that starts at each offset */
    uint32_t path, path_end;
    uint32_t clones; /* where the parameters and qualifiers end */
    bool has_role;   /* the path follows words like "virtual thunk to", and not a return type */
};

/* False, leaving nothing to release, unless the text is a C++ or Rust name. */
bool name_syntax_init(struct name_syntax *name, const char *text);
void name_syntax_deinit(struct name_syntax *name);

/* Whether the text at an offset starts so. */
bool name_has_at(const struct name_syntax *name, uint32_t offset, const char *start);
/* The first piece in [from, end) that starts so, or `end`. */
uint32_t name_find(const struct name_syntax *name, uint32_t from, uint32_t end, const char *start);
/* Rust's <Type>, <Type as Trait> and <impl Trait for Type>, as against template arguments. */
bool name_has_type_scope_at(const struct name_syntax *name, uint32_t offset);

#endif
