#include "src/program/dwarf/scopes/scopes.h"

#include "src/program/dwarf/discarded_code.h"

#include "nios-gprof/base/sort.h"

#include <dwarf.h>

/* Passing over an entry means reading all inside it, so the cost grows with the depth. */
enum { DEEPEST_ENTRY = 512 };

struct scope_search {
    const struct image *image;
    struct scopes *scopes;
};

/* Returns the scope that holds what is inside the entry. */
static uint32_t add_scope(void *context, Dwarf_Die *die, uint32_t caller)
{
    const struct image *image = ((struct scope_search *)context)->image;
    struct scopes *scopes = ((struct scope_search *)context)->scopes;
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram)
        caller = NO_INDEX;
    else if (tag != DW_TAG_inlined_subroutine || caller == NO_INDEX)
        return caller;
    size_t earlier = scopes->ranges.count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start < end && (caller != NO_INDEX || function_was_kept(image, die, start)))
            *ARRAY_PUSH(&scopes->ranges) = (struct scope_range){start, end, scopes->all.count};
    /* An inlined call may have no code but that of the calls inside it. */
    if (scopes->ranges.count == earlier && caller == NO_INDEX)
        return NO_INDEX;
    *ARRAY_PUSH(&scopes->all) = (struct scope){.die = *die, .caller = caller};
    return scopes->all.count - 1;
}

static bool may_hold_code(int tag, bool types_have_methods)
{
    switch (tag) {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return types_have_methods;
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    default:
        return false;
    }
}

void entries_walk(Dwarf_Die *unit, entry_visitor *visit, void *context)
{
    struct {
        Dwarf_Die die;
        uint32_t outer;
    } path[DEEPEST_ENTRY], *at = path;
    int language = dwarf_srclang(unit);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                language == DW_LANG_C11;
    at->outer = NO_INDEX;
    if (dwarf_child(unit, &at->die) != 0)
        return;
    for (;;) {
        uint32_t mark = visit(context, &at->die, at->outer);
        if (mark != SKIP_INNER_ENTRIES && may_hold_code(dwarf_tag(&at->die), !is_c) &&
            at + 1 < path + DEEPEST_ENTRY && dwarf_child(&at->die, &at[1].die) == 0) {
            (++at)->outer = mark;
            continue;
        }
        while (dwarf_siblingof(&at->die, &at->die) != 0) {
            if (at == path)
                return;
            at--;
        }
    }
}

/* Gives each byte to the last scope that claims it, which is the innermost. */
static void flatten(struct scopes *scopes)
{
    struct scope_range *claims = scopes->ranges.items;
    size_t count = scopes->ranges.count, next = 0;
    ARRAY(struct scope_range) open = {0}; /* by scope */
    SORT_BY(claims, count, start);
    scopes->ranges = (__typeof__(scopes->ranges)){0};
    for (uint64_t at = 0; next < count || open.count > 0;) {
        if (open.count == 0)
            at = claims[next].start;
        for (; next < count && claims[next].start == at; next++) {
            struct scope_range *place = ARRAY_PUSH(&open);
            for (; place > open.items && place[-1].scope > claims[next].scope; place--)
                *place = place[-1];
            *place = claims[next];
        }
        struct scope_range inner = open.items[open.count - 1];
        uint64_t end = next < count ? MIN(inner.end, claims[next].start) : inner.end;
        *ARRAY_PUSH(&scopes->ranges) = (struct scope_range){at, end, inner.scope};
        for (at = end; open.count > 0 && open.items[open.count - 1].end <= at;)
            open.count--;
    }
    free(open.items);
    free(claims);
}

void scopes_init(struct scopes *scopes, const struct image *image, Dwarf_Die *unit)
{
    *scopes = (struct scopes){0};
    ARRAY_RESERVE(&scopes->all, 1);
    entries_walk(unit, add_scope, &(struct scope_search){image, scopes});
    flatten(scopes);
}

void scopes_deinit(struct scopes *scopes)
{
    free(scopes->all.items);
    free(scopes->ranges.items);
}

struct scope *scopes_at(const struct scopes *scopes, uint64_t address, uint64_t *end)
{
    size_t index = LOWER_BOUND(scopes->ranges.items, scopes->ranges.count, end, address + 1);
    if (index == scopes->ranges.count)
        return NULL;
    const struct scope_range *range = &scopes->ranges.items[index];
    *end = MIN(*end, range->start > address ? range->start : range->end);
    return range->start > address ? NULL : &scopes->all.items[range->scope];
}

const char *scope_symbol(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ||
        dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
        return dwarf_formstring(&attribute);
    return dwarf_diename(die);
}
