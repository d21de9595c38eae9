/* SPDX-License-Identifier: MIT */
/* Call counts and a histogram of the PC. It calls nothing from libc or libgcc, so it neither
   divides nor multiplies, and it is kept small: what the host can work out is left to the host.
   nios-gprof-formats(5) describes the dump. */
#include "nios_gprof_port.h"

#include "nios_gprof.h"

enum {
    FORMAT_VERSION = 1,
    PIECE_BYTES = 2048, /* of code under one hash */
    LINE_FULL = 64,     /* no record starts after this many digits */
    FEWEST_ENTRIES = 8,
    SAMPLE = 2, /* as `self`, which it cannot really be: this is not a call */
};

/* The counters: two whole words, then halves for each range's bins and for all other addresses. */
enum { LOST_CALLS, LOST_SAMPLES, FIRST_BIN = 4 };
enum { SWAP_HALVES = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };
typedef uint16_t __attribute__((may_alias)) half_word;

/* An arc, or what overflowed from a bin, in 65536s. The table is hashed with coalesced chains, so
   it can fill completely and still be quick. */
struct nios_gprof_entry {
    uint32_t from, self, count; /* unused while `self` is 0 */
    struct nios_gprof_entry *next;
};

/* The buffer holds the table, then the counters. */
struct nios_gprof_state {
    struct nios_gprof_entry *table;
    uint32_t slot_mask;
    const void *volatile running; /* NULL when stopped, else `mark` */
    const void *mark;             /* RUNNING_MARK, PAUSED_MARK, or NULL without a configuration */
    const struct nios_gprof_config *config;
    uint32_t *counters, *end;
    struct nios_gprof_entry *taken; /* all entries from here on are in use */
    uint32_t unused_entries;
    uint16_t shift; /* a bin covers 1 << shift bytes, and is aligned to that */
    uint16_t tick_weight;

    uint32_t dump, line;
    uint32_t kind, digits, crc; /* of the open line */
    uint32_t digest;            /* the sum of the finished lines' checksums */
};
FOR_PORT struct nios_gprof_state nios_gprof_state;

#define RUNNING_MARK(state) ((const void *)&(state)->mark)
#define PAUSED_MARK(state) ((const void *)(state))

#if UINTPTR_MAX == UINT32_MAX && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
_Static_assert(offsetof(struct nios_gprof_state, mark) == STATE_RUNNING_MARK &&
                   sizeof(struct nios_gprof_entry) == ENTRY_BYTES,
               "the ports rely on this layout");
_Static_assert(4 * NIOS_GPROF_BUFFER_WORDS(1024) + sizeof nios_gprof_state <= 1024 / 4,
               "the default sizing takes a quarter of the code size");
#endif

INLINE struct nios_gprof_state *nios_gprof_locate(void)
{
    struct nios_gprof_state *state = &nios_gprof_state;
    KEEP_IN_REGISTER(state);
    return state;
}

/* Recording */

/* `place` is an address shifted right. One that is in no range has the last bin. */
FUNCTION static uint32_t nios_gprof_bin_of(uint32_t place, const struct nios_gprof_config *config,
                                           uint32_t shift)
{
    const struct nios_gprof_range *range = config->ranges;
    uint32_t before = FIRST_BIN;
    for (unsigned left = config->range_count; left; left--, range++) {
        if (ADDRESS(range->start) > ADDRESS(range->end))
            return UINT32_C(1) << 30; /* more than any buffer holds */
        uint32_t first = ADDRESS(range->start) >> shift;
        uint32_t last = (ADDRESS(range->end) >> shift) - first;
        uint32_t index = place - first;
        if (index <= last)
            return before + index;
        before += last + 1;
    }
    return before;
}

/* False if that needs a new entry and no more than `spare` are unused, or the count would wrap. */
INLINE bool nios_gprof_add(struct nios_gprof_state *state, uint32_t from, uint32_t self,
                           uint32_t amount, uint32_t spare)
{
    /* The scaling folds away, except on a test host with wider pointers. */
    uint64_t slot =
        (uint64_t)((from + self) & state->slot_mask) * sizeof *state->table / ENTRY_BYTES;
    struct nios_gprof_entry *entry = (struct nios_gprof_entry *)((char *)state->table + slot);
    while (entry->from != from || entry->self != self) {
        struct nios_gprof_entry *last = entry;
        entry = last->next;
        if (entry)
            continue;
        if (state->unused_entries <= spare)
            return false;
        state->unused_entries--;
        for (entry = last; entry->self; entry = --state->taken)
            last->next = state->taken - 1;
        entry->from = from;
        entry->self = self;
        break;
    }
    if (entry->count + amount < amount)
        return false;
    entry->count += amount;
    return true;
}

FUNCTION FOR_PORT void nios_gprof_record(uint32_t from, uint32_t self, uint32_t amount)
{
    uint32_t before = nios_gprof_mask();
    struct nios_gprof_state *state = nios_gprof_locate();
    if (state->running == RUNNING_MARK(state)) {
        /* Arcs leave some entries unused, or a full table would cap the hottest bins. */
        uint32_t spare = state->slot_mask / ENTRY_BYTES / 16 + 2;
        half_word *bin = NULL;
        if (self == SAMPLE) {
            uint32_t index = nios_gprof_bin_of(from >> state->shift, state->config, state->shift);
            bin = (half_word *)state->counters + (index ^ SWAP_HALVES);
            uint32_t low = *bin + (amount & UINT16_MAX);
            *bin = (uint16_t)low;
            amount = (amount >> 16) + (low >> 16);
            from = index * ENTRY_BYTES;
            spare = 0;
        }
        if (amount && !nios_gprof_add(state, from, self, amount, spare)) {
            uint32_t *lost = &state->counters[LOST_CALLS];
            if (bin) {
                *bin = UINT16_MAX;
                lost = &state->counters[LOST_SAMPLES];
            }
            *lost += *lost != UINT32_MAX;
        }
    }
    nios_gprof_unmask(before);
}

FUNCTION void nios_gprof_sample_at(const void *address, uint32_t weight)
{
    nios_gprof_record(ADDRESS(address), SAMPLE, weight);
}

FUNCTION void nios_gprof_sample_caller(uint32_t weight)
{
    /* Two bytes back is inside the call instruction, with or without a Thumb bit. */
    nios_gprof_sample_at((const char *)__builtin_return_address(0) - 2, weight);
}

FUNCTION FOR_PORT void nios_gprof_count_tick(const void *interrupted)
{
    nios_gprof_sample_at(interrupted, nios_gprof_state.tick_weight);
}

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
FUNCTION void nios_gprof_tick_frame(const void *exception_return, const void *main_stack)
{
    const uint32_t *frame =
        nios_gprof_exception_frame(ADDRESS(exception_return), ADDRESS(main_stack));
    /* A PC that is out of reach counts as outside the code. */
    nios_gprof_count_tick((const void *)(frame ? frame[FRAME_PC] : UINT32_MAX));
}
#endif

/* Control */

FUNCTION void nios_gprof_start(void)
{
    uint32_t before = nios_gprof_mask();
    nios_gprof_state.running = nios_gprof_state.mark;
    nios_gprof_unmask(before);
}

FUNCTION void nios_gprof_stop(void)
{
    nios_gprof_state.running = NULL;
}

/* Leaves it started or stopped, as the latest call asked. */
FUNCTION ONE_EXIT static void nios_gprof_set_mark(const void *mark)
{
    uint32_t before = nios_gprof_mask();
    struct nios_gprof_state *state = nios_gprof_locate();
    state->mark = mark;
    if (state->running)
        state->running = mark;
    nios_gprof_unmask(before);
}

INLINE bool nios_gprof_lay_out(struct nios_gprof_state *state,
                               const struct nios_gprof_config *config)
{
    if (!config)
        return false;

    /* The narrowest bins that leave the table three eighths of the buffer. */
    size_t counter_bytes;
    state->shift = 0;
    do {
        if (++state->shift > 16)
            return false;
        counter_bytes = (size_t)(nios_gprof_bin_of(UINT32_MAX, config, state->shift) / 2 + 1) * 4;
    } while (counter_bytes > config->buffer_bytes / 2 + config->buffer_bytes / 8);
    uint32_t entries = (uint32_t)((config->buffer_bytes - counter_bytes) / sizeof *state->table);
    if (entries < FEWEST_ENTRIES)
        return false;

    state->table = (struct nios_gprof_entry *)config->buffer;
    state->taken = state->table + entries;
    state->counters = (uint32_t *)state->taken;
    state->end = state->counters + counter_bytes / 4;
    for (volatile uint32_t *word = config->buffer; word != state->end; word++)
        *word = 0;
    state->unused_entries = entries;
    while (entries & (entries - 1))
        entries &= entries - 1;
    state->slot_mask = (entries - 1) * ENTRY_BYTES;
    state->tick_weight = !config->unit;
    return true;
}

/* Pauses the recording rather than mask interrupts, which would delay them too long. */
FUNCTION bool nios_gprof_init(const struct nios_gprof_config *config)
{
    struct nios_gprof_state *state = nios_gprof_locate();
    nios_gprof_set_mark(PAUSED_MARK(state));
    bool usable = nios_gprof_lay_out(state, config);
    state->config = usable ? config : NULL;
    nios_gprof_set_mark(usable ? RUNNING_MARK(state) : NULL);
    return usable;
}

FUNCTION void nios_gprof_reset(void)
{
    nios_gprof_init(nios_gprof_state.config);
}

/* The dump */

/* Writes hexadecimal digits from the lowest, all but the last as g to v in place of a separator,
   and adds the number to the line's CRC-32. */
FUNCTION ONE_EXIT static void nios_gprof_put_number(uint32_t value)
{
    struct nios_gprof_state *state = nios_gprof_locate();
    uint32_t crc = state->crc ^ value;
    for (int bit = 0; bit < 32; bit++)
        crc = crc & 1 ? (crc >> 1) ^ 0xedb88320 : crc >> 1;
    state->crc = crc;
    do {
        uint32_t digit = value & 15;
        value >>= 4;
        digit += value ? 'g' : digit < 10 ? '0' : 'a' - 10;
        state->digits++;
        state->config->put((char)digit);
    } while (value);
}

/* Closes the open line, if any, and opens one of this kind, if any. */
FUNCTION ONE_EXIT static void nios_gprof_next_line(uint32_t kind)
{
    struct nios_gprof_state *state = nios_gprof_locate();
    if (state->kind) {
        state->digest += state->crc;
        nios_gprof_put_number(state->crc);
    }
    state->kind = kind;
    const char *text = kind ? "\r\n@gprof " : "\r\n";
    while (*text)
        state->config->put(*text++);
    if (kind) {
        state->digits = 0;
        state->crc = UINT32_MAX;
        nios_gprof_put_number(state->dump);
        nios_gprof_put_number(state->line++);
        nios_gprof_put_number(kind);
    }
}

FUNCTION ONE_EXIT static void nios_gprof_put_record(uint32_t first, uint32_t second, uint32_t third)
{
    nios_gprof_put_number(first);
    nios_gprof_put_number(second);
    nios_gprof_put_number(third);
    struct nios_gprof_state *state = nios_gprof_locate();
    if (state->digits > LINE_FULL)
        nios_gprof_next_line(state->kind);
}

/* Empties a counter. Whatever is counted afterwards belongs to the next dump. */
FUNCTION static uint32_t nios_gprof_take(uint32_t *counter)
{
    uint32_t before = nios_gprof_mask();
    uint32_t count = *counter;
    *counter = 0;
    nios_gprof_unmask(before);
    return count;
}

INLINE void nios_gprof_dump_range(const struct nios_gprof_range *range, uint32_t base)
{
    const uint8_t *code = (const uint8_t *)range->start;
    do {
        uint32_t left = ADDRESS(range->end) - ADDRESS(code);
        uint32_t bytes = left < PIECE_BYTES ? left : (uint32_t)PIECE_BYTES;
        nios_gprof_put_record(ADDRESS(code) - base, left, nios_gprof_hash(code, bytes));
        code += bytes;
    } while (code != range->end);
}

FUNCTION ONE_EXIT void nios_gprof_dump(void)
{
    enum { HEADER = 0xa, RANGES, COUNTERS, ENTRIES, END };
    struct nios_gprof_state *state = nios_gprof_locate();
    const struct nios_gprof_config *config = state->config;
    if (!config)
        return;
    uint32_t base = ADDRESS(config->ranges->start);
    state->dump++;
    state->line = state->digest = 0;

    nios_gprof_next_line(HEADER);
    nios_gprof_put_record(FORMAT_VERSION, config->rate, state->shift);
    nios_gprof_put_number(base);
    nios_gprof_put_number(ADDRESS(nios_gprof_mask));
    for (const uint8_t *unit = (const uint8_t *)config->unit; unit && *unit; unit++)
        nios_gprof_put_number(*unit);

    nios_gprof_next_line(RANGES);
    for (unsigned i = 0; i < config->range_count; i++)
        nios_gprof_dump_range(&config->ranges[i], base);

    nios_gprof_next_line(COUNTERS);
    for (uint32_t i = 0; state->counters + i != state->end; i++) {
        uint32_t halves = nios_gprof_take(state->counters + i);
        if (halves)
            nios_gprof_put_record(i, halves & UINT16_MAX, halves >> 16);
    }

    nios_gprof_next_line(ENTRIES);
    for (struct nios_gprof_entry *entry = state->table; entry != (void *)state->counters; entry++) {
        uint32_t count = nios_gprof_take(&entry->count);
        if (count)
            nios_gprof_put_record(entry->from - base, entry->self - base, count);
    }

    nios_gprof_next_line(END);
    nios_gprof_put_number(state->digest);
    nios_gprof_next_line(0);
}
