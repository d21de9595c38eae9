#include "src/attribute/repair/sites.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"

enum { WIDEST_BUCKET = 16, VOTERS = 64 };
/* Some kernels add this much to a return address that they make up, to please debuggers. */
enum { MADE_UP_OFFSET = 4 };

static unsigned alignment_of(uint64_t address)
{
    return 1U << __builtin_ctzll(address | WIDEST_BUCKET);
}

uint32_t recorded_caller(const struct image *image, uint64_t from)
{
    uint32_t caller = image_function_at(image, code_address(image, from));
    return caller == image->unknown && isa_is_exception_return(image->isa, from) ? image->interrupt
                                                                                 : caller;
}

const struct static_call *hook_call_at(const struct image *image, struct call_index *calls,
                                       uint64_t self)
{
    uint32_t extent = image_extent_at(image, self);
    if (extent == NO_INDEX)
        return NULL;
    struct static_calls made = call_index_of_extent(calls, extent);
    /* Some runtimes step back from the return address, to the call or just into it. */
    for (size_t i = LOWER_BOUND(made.items, made.count, return_address, self);
         i < made.count && made.items[i].address <= self; i++)
        if (call_is_to_hook(image, &made.items[i]))
            return &made.items[i];
    return NULL;
}

void site_finder_scan(struct site_finder *finder, uint64_t start, unsigned bytes, bool own_address)
{
    const struct image *image = finder->image;
    finder->found.count = 0;
    for (uint32_t extent = image_extent_from(image, start - (start > 0));
         extent < image->extent_count && image->extents[extent].start < start + bytes; extent++) {
        struct static_calls made = call_index_of_extent(finder->calls, extent);
        size_t i = own_address ? LOWER_BOUND(made.items, made.count, address, start)
                               : LOWER_BOUND(made.items, made.count, return_address, start);
        for (; i < made.count; i++) {
            const struct static_call *call = &made.items[i];
            if ((own_address ? call->address : call->return_address) - start >= bytes)
                break;
            if (!call_is_tail(call) && !call_is_to_hook(image, call))
                *ARRAY_PUSH(&finder->found) =
                    (struct site){call->address, image->extents[extent].function, call->callee};
        }
    }
}

unsigned site_finder_widest_bucket(const struct site_finder *finder, uint64_t from)
{
    return MAX(alignment_of(from), alignment_of(from - finder->bucket_base));
}

bool site_finder_found_call_to(const struct site_finder *finder, uint32_t callee)
{
    for (size_t i = 0; i < finder->found.count; i++)
        if (finder->found.items[i].callee == callee)
            return true;
    return false;
}

static bool found_call_into(const struct site_finder *finder, const struct record_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (site_finder_found_call_to(finder, group->records[i].callee))
            return true;
    return false;
}

static bool holds_two_entries(const struct image *image, uint64_t from, uint64_t self)
{
    return image_function_entered_at(image, code_address(image, from)) != NO_INDEX &&
           image_function_entered_at(image, code_address(image, self)) != NO_INDEX;
}

static bool function_calls(const struct site_finder *finder, uint32_t caller, uint32_t callee)
{
    const struct image *image = finder->image;
    for (uint32_t extent = image->functions[caller].extent; extent != NO_INDEX;
         extent = image->extents[extent].next) {
        struct static_calls made = call_index_of_extent(finder->calls, extent);
        for (size_t i = 0; i < made.count; i++)
            if (made.items[i].callee == callee)
                return true;
    }
    return false;
}

static void find_sites(struct site_finder *finder, const struct record_group *group)
{
    const struct image *image = finder->image;
    uint64_t from = code_address(image, group->from);
    if (holds_two_entries(image, from, group->records->self)) {
        /* This names the caller as a whole, unless the function before it ends in such a call. */
        site_finder_scan(finder, from, finder->entries_only ? 1 : finder->bucket_bytes, false);
        if (!found_call_into(finder, group) ||
            (finder->entries_only &&
             function_calls(finder, image_function_at(image, from), group->records->callee)))
            finder->found.count = 0;
        return;
    }
    site_finder_scan(finder, from, finder->bucket_bytes, finder->own_address);
    if (finder->found.count > 0)
        return;

    site_finder_scan(finder, from, site_finder_widest_bucket(finder, from), finder->own_address);
    if (!found_call_into(finder, group))
        finder->found.count = 0;
}

/* A kernel starts a task as if it had been called from the entry of a routine that catches its
   return. No call returns there, and that routine does not call the task. */
static bool is_made_up(const struct site_finder *finder, const struct record_group *group)
{
    const struct image *image = finder->image;
    uint64_t from = code_address(image, group->from);
    uint32_t extent = image_extent_at(image, from + finder->bucket_bytes - 1);
    if (!finder->follows_code || extent == NO_INDEX)
        return false;
    uint64_t entry = image->extents[extent].start;
    uint32_t catcher = image->extents[extent].function;
    bool is_at_entry = finder->found.count > 0
                           ? from == entry && finder->bucket_bytes <= 4 && !finder->own_address
                           : from <= entry + MADE_UP_OFFSET;
    return is_at_entry && hook_call_at(image, finder->calls, group->records->self) &&
           !function_calls(finder, catcher, group->records->callee) &&
           !function_calls(finder, catcher, image->indirect_child);
}

bool site_finder_peek(const struct site_finder *finder, uint64_t from,
                      const struct call_record *record, struct site *site)
{
    const struct image *image = finder->image;
    const struct section *section = image_section_at(image, from - 1);
    if (!image->isa->ends_in_call || finder->own_address || finder->entries_only || !section ||
        !section->bytes || record->extent == NO_INDEX || !image->extents[record->extent].is_entry)
        return false;
    for (uint64_t back = from;
         back < from + finder->bucket_bytes && back - section->address <= section->size; back++)
        if (image->isa->ends_in_call(section->bytes, back - section->address, back,
                                     image->extents[record->extent].start, &site->address)) {
            site->caller = image_function_at(image, site->address);
            site->callee = record->callee;
            return site->caller != image->unknown;
        }
    return false;
}

void site_finder_search(struct site_finder *finder, struct record_group *group)
{
    const struct image *image = finder->image;
    find_sites(finder, group);
    group->sites = finder->found.items;
    group->site_count = finder->found.count;
    struct site *unseen = &group->unseen_caller;
    *unseen = (struct site){code_address(image, group->from), recorded_caller(image, group->from),
                            NO_INDEX};
    if (is_made_up(finder, group))
        unseen->caller = image->unknown;
    else if (unseen->caller == image->unknown && group->site_count > 0)
        *unseen = group->sites[0];
}

static void measure_rounding(struct site_finder *finder, const struct recording *recording)
{
    const struct image *image = finder->image;
    uint64_t absolute = 0, relative = 0;
    if (recording->histograms.count > 0)
        finder->bucket_base = code_address(image, recording->histograms.items[0].low);
    finder->entries_only = true;
    for (size_t i = 0; i < recording->arcs.count && !(absolute & relative & 1); i++) {
        uint64_t from = code_address(image, recording->arcs.items[i].from);
        if (!image_section_at(image, from - 1) && !image_section_at(image, from))
            continue;
        absolute |= from;
        relative |= from - finder->bucket_base;
    }
    finder->bucket_bytes = MAX(alignment_of(absolute), alignment_of(relative));
    for (size_t i = 0; i < recording->arcs.count && finder->entries_only; i++)
        finder->entries_only =
            holds_two_entries(image, recording->arcs.items[i].from, recording->arcs.items[i].self);
}

/* The right reading finds a direct call to the callee for more records than the wrong one. */
static void vote_on_own_address(struct site_finder *finder, const struct recording *recording)
{
    const struct image *image = finder->image;
    size_t own_votes = 0, return_votes = 0, step = recording->arcs.count / VOTERS + 1;
    for (size_t i = 0; i < recording->arcs.count; i += step) {
        uint64_t from = code_address(image, recording->arcs.items[i].from);
        uint32_t callee =
            image_function_at(image, code_address(image, recording->arcs.items[i].self));
        site_finder_scan(finder, from, finder->bucket_bytes, true);
        own_votes += site_finder_found_call_to(finder, callee);
        site_finder_scan(finder, from, finder->bucket_bytes, false);
        return_votes += site_finder_found_call_to(finder, callee);
    }
    finder->own_address = own_votes > return_votes;
    finder->follows_code = own_votes + return_votes > 0;
}

void site_finder_init(struct site_finder *finder, const struct image *image,
                      struct call_index *calls, const struct recording *recording)
{
    *finder = (struct site_finder){.image = image, .calls = calls};
    measure_rounding(finder, recording);
    vote_on_own_address(finder, recording);
}

void site_finder_deinit(struct site_finder *finder)
{
    free(finder->found.items);
}
