/* SPDX-License-Identifier: MIT */
/* The stack sampler. It does not unwind: it sends the words of the stack that could be return
   addresses or frame pointers, and the host knows which are. It calls nothing from libc or libgcc.
   nios-gprof-formats(5) describes the lines. */
#include "nios_gprof_port.h"

#include "nios_gprof_stacks.h"

/* The most of a stack that a tick reads. */
#ifndef NIOS_GPROF_DEEPEST_BYTES
#define NIOS_GPROF_DEEPEST_BYTES 4096
#endif

/* What the first digit of a field says. Below these, it gives a word's place and kind. */
enum { FIELD_GAP = 60, FIELD_EXCEPTION, FIELD_NAME, FIELD_IDENTITY };
enum {
    STACKS_VERSION = 1,
    LAST_NUMBER = 63, /* lines count from 0 to this, and then from 1 */
    WEIGHT_BITS = 18,
    FIELD_BYTES = 8,   /* at most */
    ENDING_BYTES = 11, /* number, weight, checksum, CR, LF and a zero */
    SMALLEST_BUFFER = 1024,
};

/* The buffer holds the identity line and then a ring of lines, each ended by a zero. A line is
   never split: the last one runs on past `limit`.

   At `head` there is always room for the open line. Until it can be closed, it stands for all the
   ticks that pass, and each has the same chance to be the one in it. So a slow or stalled link
   makes the profile coarser, but does not favour what runs while there is room. */
static struct nios_gprof_stacks_state {
    volatile int running;
    volatile int ready; /* has a configuration, and no sample is being taken */
    const struct nios_gprof_stacks_config *config;
    void (*put)(char);
    uint32_t lowest_code, highest_code, build;
    uint32_t random;

    uint8_t *start, *limit;
    uint8_t *volatile head, *volatile tail;
    uint8_t *unsent;
    ptrdiff_t line_bytes;

    /* The open line. */
    uint32_t line_number, weight, lot, checksum;
    uint8_t *end, *last_field;
    uint32_t next_place, last_code; /* what the next word is given relative to */
    struct nios_gprof_range stack;
} nios_gprof_stacks_state;

FOR_PORT struct nios_gprof_registers nios_gprof_interrupted;

INLINE struct nios_gprof_stacks_state *nios_gprof_stacks_locate(void)
{
    struct nios_gprof_stacks_state *state = &nios_gprof_stacks_state;
    KEEP_IN_REGISTER(state);
    return state;
}

/* The interrupted registers */

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
enum { THUMB_BIT = 1 };

FUNCTION void nios_gprof_stacks_note(uint32_t exception_return, uint32_t main_stack, uint32_t r7)
{
    enum { EXCEPTION_MASK = 0x1ff, PADDED = 1 << 9, FPU_WORDS = 18 };
    struct nios_gprof_registers *registers = &nios_gprof_interrupted;
    const uint32_t *frame = nios_gprof_exception_frame(exception_return, main_stack);
    registers->pc = registers->sp = registers->exception = 0;
    if (!frame)
        return;
    registers->pc = frame[FRAME_PC];
    registers->words[0] = frame[FRAME_LR];
    registers->words[1] = r7;
    registers->words[2] = frame[FRAME_IP];
    uint32_t status = frame[FRAME_STATUS];
    registers->exception = status & EXCEPTION_MASK;
    frame += FRAME_WORDS + !!(status & PADDED);
    if (!(exception_return & WITHOUT_FPU)) {
        frame += FPU_WORDS;
#if __ARM_ARCH >= 8
        /* Secure code may ask for the other 16 registers to be stacked too: FPCCR.TS. */
        if (exception_return & FRAME_SECURE && *(const volatile uint32_t *)0xe000ef34 & 1 << 26)
            frame += 16;
#endif
    }
    registers->sp = ADDRESS(frame);
}
#else
enum { THUMB_BIT = 0 };
#endif

#ifdef __nios2__
/* It runs on into the next section. et is not free: it holds the limit if stacks are checked. */
__asm__(".pushsection .exceptions.entry.user, \"ax\"\n"
        "addi sp, sp, -4\n stw r2, 0(sp)\n movia r2, nios_gprof_interrupted\n"
        "stw ra, 8(r2)\n stw fp, 12(r2)\n stw r8, 16(r2)\n"
        "addi r8, ea, -4\n stw r8, 0(r2)\n addi r8, sp, 4\n stw r8, 4(r2)\n"
        "ldw r8, 16(r2)\n ldw r2, 0(sp)\n addi sp, sp, 4\n"
        ".popsection");
#endif

/* Lines */

static const uint8_t nios_gprof_digits[] =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_@stk ";

/* One digit, and then a number in five bits a digit, lowest first. A full line takes no more. */
FUNCTION static void nios_gprof_put_field(struct nios_gprof_stacks_state *state, uint32_t first,
                                          uint32_t value)
{
    const uint8_t *digits = nios_gprof_digits;
    KEEP_IN_REGISTER(digits);
    uint8_t *end = state->end;
    if (end > state->last_field)
        return;
    state->checksum = nios_gprof_mix(state->checksum + value) + first;
    *end++ = digits[first];
    for (; value > 31; value >>= 5)
        *end++ = digits[32 + (value & 31)];
    *end++ = digits[value];
    state->end = end;
}

FUNCTION static void nios_gprof_open_line(struct nios_gprof_stacks_state *state, uint32_t first,
                                          uint32_t value)
{
    uint8_t *end = state->head;
    state->last_field = end + state->line_bytes - FIELD_BYTES - ENDING_BYTES;
    for (const uint8_t *marker = nios_gprof_digits + 64; *marker;)
        *end++ = *marker++;
    state->end = end;
    state->checksum = 0;
    nios_gprof_put_field(state, first, value);
}

/* Returns the place after the line. */
FUNCTION static uint8_t *nios_gprof_end_line(struct nios_gprof_stacks_state *state)
{
    uint32_t count = state->weight << 6 | state->line_number;
    uint32_t checksum = nios_gprof_mix(state->checksum + count) >> 8;
    const uint8_t *digits = nios_gprof_digits;
    KEEP_IN_REGISTER(digits);
    uint8_t *end = state->end, *at = end;
    do {
        at[0] = digits[count & 63];
        at[4] = digits[checksum & 63];
        count >>= 6;
        checksum >>= 6;
    } while (++at != end + 4);
    end[8] = '\r';
    end[9] = '\n';
    end[10] = '\0';
    return end + ENDING_BYTES;
}

/* The fuller the ring is beyond half, the more ticks a line must stand for, so that a long stall is
   still covered by several. */
INLINE void nios_gprof_try_to_close_line(struct nios_gprof_stacks_state *state, bool thin_out)
{
    const uint8_t *tail = state->tail;
    ptrdiff_t size = state->limit - state->start, capacity = size - state->line_bytes;
    ptrdiff_t used = state->end + ENDING_BYTES - tail + (state->head < tail ? size : 0);
    uint32_t weight = state->weight;
    if (used >= capacity)
        return;
    for (; thin_out && used > capacity >> 1; used -= capacity >> 4)
        weight >>= 1;
    if (!weight)
        return;
    uint8_t *next = nios_gprof_end_line(state);
    state->weight = 0;
    state->line_number = (state->line_number == LAST_NUMBER ? 0 : state->line_number) + 1;
    BARRIER();
    state->head = next < state->limit ? next : state->start;
}

/* Samples */

FUNCTION ONE_EXIT static void nios_gprof_put_word(struct nios_gprof_stacks_state *state,
                                                  uint32_t place, uint32_t word)
{
    enum { LOWEST_EXCEPTION_RETURN = -256 };
    uint32_t is_pointer = word >= place && word <= ADDRESS(state->stack.end) && !(word & 3);
    uint32_t value = (word - place) >> 2;
    if (!is_pointer) {
        if (((word & 1) != THUMB_BIT || word < state->lowest_code || word > state->highest_code) &&
            !(THUMB_BIT && word >= (uint32_t)LOWEST_EXCEPTION_RETURN))
            return;
        word -= word & THUMB_BIT;
        value = word - state->last_code;
        value ^= 0 - (value >> 31); /* which leaves the sign in the lowest bit */
        state->last_code = word;
    }
    uint32_t first = ((place - state->next_place) >> 1) + is_pointer;
    state->next_place = place + 4;
    if (first >= FIELD_GAP) {
        nios_gprof_put_field(state, FIELD_GAP, first >> 1);
        first &= 1;
    }
    nios_gprof_put_field(state, first, value);
}

INLINE bool nios_gprof_holds(const struct nios_gprof_range *range, uint32_t address)
{
    return address >= ADDRESS(range->start) && address <= ADDRESS(range->end);
}

/* Finds the stack that holds `sp`, and names the task. */
INLINE void nios_gprof_put_context(struct nios_gprof_stacks_state *state, uint32_t sp,
                                   uint32_t exception)
{
    const struct nios_gprof_stacks_config *config = state->config;
    const uint8_t *name = NULL;
    state->stack.end = NULL;
    if (THUMB_BIT && exception)
        nios_gprof_put_field(state, FIELD_EXCEPTION, exception);
    else if (config->task)
        name = (const uint8_t *)config->task(&state->stack);
    if (!nios_gprof_holds(&state->stack, sp)) {
        if (state->stack.end) /* the kernel has chosen the task, but not yet switched to it */
            name = NULL;
        state->stack.end =
            nios_gprof_holds(&config->stack, sp) ? config->stack.end : (const void *)(uintptr_t)sp;
    }
    for (uint32_t four = 0; name && *name;) {
        four = four << 8 | *name++;
        if (four >> 24 || !*name) {
            nios_gprof_put_field(state, FIELD_NAME, four);
            four = 0;
        }
    }
}

INLINE void nios_gprof_put_sample(struct nios_gprof_stacks_state *state,
                                  const struct nios_gprof_registers *registers)
{
    uint32_t sp = registers->sp & ~UINT32_C(3);
    state->last_code = registers->pc & ~UINT32_C(1);
    nios_gprof_open_line(state, state->build, registers->pc >> 1);
    nios_gprof_put_context(state, sp, registers->exception);

    /* The registers count as words just below the stack. */
    const uint32_t *word = registers->words;
    for (uint32_t place = state->next_place = sp - (uint32_t)sizeof registers->words; place != sp;
         place += 4)
        nios_gprof_put_word(state, place, *word++);

    uint32_t high = ADDRESS(state->stack.end);
    uint32_t bytes = high - sp < NIOS_GPROF_DEEPEST_BYTES ? high - sp : NIOS_GPROF_DEEPEST_BYTES;
    if (bytes < 4)
        return;
    /* One test passes over most words. */
    uint32_t low = state->lowest_code < sp ? state->lowest_code : sp;
    if (high < state->highest_code)
        high = state->highest_code;
    uint32_t span = (THUMB_BIT && registers->exception ? UINT32_MAX : high) - low;
    word = (const uint32_t *)(uintptr_t)sp;
    const uint32_t *end = word + bytes / 4;
    do {
        uint32_t value = *word++;
        if (__builtin_expect(value - low <= span, 0))
            nios_gprof_put_word(state, ADDRESS(word) - 4, value);
    } while (word != end);
}

/* Without `registers`, or when stopped, it only tries to close the open line. */
FUNCTION void nios_gprof_stacks_sample(const struct nios_gprof_registers *registers)
{
    struct nios_gprof_stacks_state *state = nios_gprof_stacks_locate();
    if (!state->ready)
        return;
    state->ready = false;
    BARRIER();
    if (registers && state->running && !((state->weight + 1) >> WEIGHT_BITS)) {
        uint32_t lot = state->random = nios_gprof_mix(state->random);
        if (state->weight++ == 0 || lot < state->lot) {
            state->lot = lot;
            nios_gprof_put_sample(state, registers);
        }
    }
    nios_gprof_try_to_close_line(state, registers && state->put);
    BARRIER();
    state->ready = true;
}

/* Control */

FUNCTION bool nios_gprof_stacks_init(const struct nios_gprof_stacks_config *config)
{
    struct nios_gprof_stacks_state *state = nios_gprof_stacks_locate();
    state->ready = false;
    state->running = false;
    state->put = NULL;
    BARRIER();
    if (config->buffer_bytes < SMALLEST_BUFFER)
        return false;

    state->config = config;
    state->head = state->unsent = (uint8_t *)config->buffer;
    state->line_bytes = (ptrdiff_t)(config->buffer_bytes / 8 + 96);
    state->limit = state->unsent + config->buffer_bytes - state->line_bytes;
    state->line_number = state->weight = state->highest_code = 0;
    state->lowest_code = UINT32_MAX;
    nios_gprof_open_line(state, FIELD_IDENTITY, STACKS_VERSION);
    nios_gprof_put_field(state, 0, config->rate);
    nios_gprof_put_field(state, 0, ADDRESS(nios_gprof_stacks_sample));
    for (const struct nios_gprof_range *code = config->code; code != config->code + 2; code++) {
        uint32_t start = ADDRESS(code->start), end = ADDRESS(code->end);
        if (start >= end)
            continue;
        if (start < state->lowest_code)
            state->lowest_code = start + 1; /* code may start at 0, and zeros are many */
        if (end > state->highest_code)
            state->highest_code = end + THUMB_BIT;
        nios_gprof_put_field(state, 0, start);
        nios_gprof_put_field(state, 0, end - start);
        nios_gprof_put_field(state, 0, nios_gprof_hash((const uint8_t *)code->start, end - start));
    }
    state->build = state->checksum >> 27;
    state->start = nios_gprof_end_line(state);
    state->head = state->start;
    state->tail = state->start;
    state->put = config->put;
    BARRIER();
    state->ready = true;
    return true;
}

FUNCTION void nios_gprof_stacks_start(void)
{
    nios_gprof_stacks_state.running = true;
}

FUNCTION void nios_gprof_stacks_stop(void)
{
    nios_gprof_stacks_state.running = false;
}

FUNCTION size_t nios_gprof_stacks_send(size_t most)
{
    struct nios_gprof_stacks_state *state = nios_gprof_stacks_locate();
    void (*put)(char) = state->put;
    if (!state->running)
        nios_gprof_stacks_sample(NULL);
    uint8_t *at = state->unsent, *head = state->head;
    size_t left = most;
    while (put && state->tail != head) {
        for (; *at; left--) {
            if (!left)
                goto done;
            put((char)*at++);
        }
        if (++at == state->start) {
            at = state->tail;
            continue;
        }
        bool identity_is_due = at[-ENDING_BYTES] == nios_gprof_digits[LAST_NUMBER];
        state->tail = at = at < state->limit ? at : state->start;
        if (identity_is_due)
            at = (uint8_t *)state->config->buffer;
    }
done:
    state->unsent = at;
    return most - left;
}
