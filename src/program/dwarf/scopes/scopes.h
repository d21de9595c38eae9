/* The functions of one compilation unit, the calls inlined into them, and the code of each. */
#ifndef NIOS_GPROF_PROGRAM_SCOPES_H
#define NIOS_GPROF_PROGRAM_SCOPES_H

#include "nios-gprof/program/inlines.h"
#include "src/program/dwarf/handles.h"

/* A function with code of its own, or one inlined call. */
struct scope {
    Dwarf_Die die;
    uint32_t caller; /* the scope that it was inlined into, or NO_INDEX */
    /* Of an inlined call, and left zero for whoever first needs them. */
    uint32_t call_line;
    const struct source_file *call_file;
    const struct inlined_function *callee;
};

struct scope_range {
    uint64_t start, end;
    uint32_t scope;
};

struct scopes {
    ARRAY(struct scope) all;          /* each after its caller */
    ARRAY(struct scope_range) ranges; /* by start, not overlapping, each of the innermost scope */
};

void scopes_init(struct scopes *scopes, const struct image *image, Dwarf_Die *unit);
void scopes_deinit(struct scopes *scopes);
/* The innermost scope at `address`, or NULL. Lowers `*end` to where the answer changes. */
struct scope *scopes_at(const struct scopes *scopes, uint64_t address, uint64_t *end);

/* Visits a unit's entries that may lie in or around code, outer ones first. `outer` is what the
   visit to the enclosing entry returned, or NO_INDEX at the top. */
#define SKIP_INNER_ENTRIES (NO_INDEX - 1) /* for a visit to return */
typedef uint32_t entry_visitor(void *context, Dwarf_Die *die, uint32_t outer);
void entries_walk(Dwarf_Die *unit, entry_visitor *visit, void *context);
/* The linkage name, or else the plain one. NULL if there is neither. */
const char *scope_symbol(Dwarf_Die *die);

#endif
