/* SPDX-License-Identifier: MIT */
/* The stack sampler. It does not unwind: it sends the words of the stack that could be return
   addresses or frame pointers, and the host knows which are. It calls nothing from libc or libgcc.
   nios-gprof-formats(5) describes the lines. */
#include "nios_gprof_port.h"

#include "nios_gprof_stacks.h"

// NOLINTBEGIN(performance-no-int-to-ptr, bugprone-signed-char-misuse)

/* The most of a stack that a tick reads. */
#ifndef NIOS_GPROF_DEEPEST_BYTES
#define NIOS_GPROF_DEEPEST_BYTES 4096
#endif

/* Where instructions are short, there is room in 2 KB for faster loops. */
#if defined(__nios2__) || (defined(__riscv) && !defined(__riscv_compressed))
#define ROOM_FOR_SPEED 0
#else
#define ROOM_FOR_SPEED 1
#endif
#if ROOM_FOR_SPEED && !defined(__clang__)
#define QUICK __attribute__((optimize("O2")))
#else
#define QUICK
#endif

enum {
    BUILDS = 32, /* a line begins with its build, or with this plus the version */
    STACKS_VERSION = 1,
    LAST_NUMBER = 63, /* lines count from 0 to this, and then from 1 */
    WEIGHT_BITS = 18,
    WORD_DIGITS = 14,  /* at most */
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
    uint8_t *end, *last_word;
    uint32_t last_place, last_code; /* what the next word is given relative to */
    struct nios_gprof_range stack;
    uint32_t low, span; /* of one range that takes in the code and the stack */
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
/* It runs on into the next section. With interrupts off, the word below the stack is free; et is
   not, since it holds the limit if stacks are checked. */
__asm__(".pushsection .exceptions.entry.user, \"ax\"\n"
        "stw r2, -4(sp)\n movia r2, nios_gprof_interrupted\n"
        "stw sp, 4(r2)\n stw ra, 8(r2)\n stw fp, 12(r2)\n stw r8, 16(r2)\n"
        "addi r8, ea, -4\n stw r8, 0(r2)\n ldw r8, 16(r2)\n ldw r2, -4(sp)\n"
        ".popsection");
#endif

/* Lines */

static const uint8_t nios_gprof_digits[] =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_@stk ";

/* In five bits a digit, lowest first. The last digit has 32 added. */
INLINE uint8_t *nios_gprof_stacks_write_number(uint8_t *end, const uint8_t *digits,
                                               uint32_t *checksum, uint32_t value)
{
    *checksum = (*checksum << 7 | *checksum >> 25) + value;
    for (; value > 31; value >>= 5)
        *end++ = digits[value & 31];
    *end++ = (digits + 32)[value];
    return end;
}

FUNCTION static void nios_gprof_stacks_add_number(struct nios_gprof_stacks_state *state,
                                                  uint32_t value)
{
    const uint8_t *digits = nios_gprof_digits;
    KEEP_IN_REGISTER(digits);
    state->end = nios_gprof_stacks_write_number(state->end, digits, &state->checksum, value);
}

FUNCTION static void nios_gprof_stacks_open_line(struct nios_gprof_stacks_state *state,
                                                 uint32_t first)
{
    uint8_t *end = state->head;
    state->last_word = end + state->line_bytes - WORD_DIGITS - ENDING_BYTES;
    for (const uint8_t *marker = nios_gprof_digits + 64; *marker;)
        *end++ = *marker++;
    state->end = end;
    state->checksum = 0;
    nios_gprof_stacks_add_number(state, first);
}

/* Returns the place after the line. */
FUNCTION static uint8_t *nios_gprof_stacks_end_line(struct nios_gprof_stacks_state *state)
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
INLINE void nios_gprof_stacks_try_to_close_line(struct nios_gprof_stacks_state *state,
                                                bool thin_out)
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
    uint8_t *next = nios_gprof_stacks_end_line(state);
    state->weight = 0;
    state->line_number =
        (state->line_number + 1 + (state->line_number == LAST_NUMBER)) & LAST_NUMBER;
    BARRIER();
    state->head = next < state->limit ? next : state->start;
}

/* Samples */

/* The first word that lies from `low` to `span` above it, or `end`. Most of a sample's time goes
   here, and on Thumb-1 only a function of its own has the registers for it. */
#if defined(__thumb__) && !defined(__thumb2__)
FUNCTION QUICK static
#else
INLINE
#endif
    const uint32_t *
    nios_gprof_stacks_find_word(const uint32_t *next, const uint32_t *end, uint32_t low,
                                uint32_t span)
{
#if ROOM_FOR_SPEED
    for (uintptr_t last = ADDRESS(end) > 16 ? (uintptr_t)end - 16 : 0; (uintptr_t)next < last;
         next += 4) {
        if (next[0] - low <= span)
            return next;
        if (next[1] - low <= span)
            return next + 1;
        if (next[2] - low <= span)
            return next + 2;
        if (next[3] - low <= span)
            return next + 3;
    }
#endif
    while (next != end && *next - low > span)
        next++;
    return next;
}

/* Writes those words that point into the code or up the stack. They lie `shift` bytes below the
   place that they count as. */
FUNCTION QUICK static void nios_gprof_stacks_add_words(struct nios_gprof_stacks_state *state,
                                                       const uint32_t *next, const uint32_t *end,
                                                       uint32_t shift)
{
    enum { LOWEST_EXCEPTION_RETURN = -256 };
    const uint8_t *digits = nios_gprof_digits;
    KEEP_IN_REGISTER(digits);
    uint8_t *text = state->end;
    uint32_t low = state->low, span = state->span, checksum = state->checksum;
    for (; (next = nios_gprof_stacks_find_word(next, end, low, span)) != end; next++) {
        uint32_t word = *next, place = ADDRESS(next) + shift;
        uint32_t step = (place - state->last_place) >> 1, value;
        if (!(word & 3) && word >= place && word <= ADDRESS(state->stack.end)) {
            value = (word - place) >> 2;
            step--;
        } else if ((word & 1) == THUMB_BIT &&
                   (word <= state->highest_code
                        ? word >= state->lowest_code
                        : THUMB_BIT && word >= (uint32_t)LOWEST_EXCEPTION_RETURN)) {
            value = word - state->last_code;
            value ^= 0 - (value >> 31); /* which leaves the sign in the lowest bit */
            state->last_code = word;
        } else {
            continue;
        }
        if (text > state->last_word)
            break;
        state->last_place = place;
        text = nios_gprof_stacks_write_number(text, digits, &checksum, step);
        text = nios_gprof_stacks_write_number(text, digits, &checksum, value);
    }
    state->end = text;
    state->checksum = checksum;
}

INLINE bool nios_gprof_stacks_holds(const struct nios_gprof_range *range, uint32_t address)
{
    return address >= ADDRESS(range->start) && address <= ADDRESS(range->end);
}

/* Finds the stack that holds `sp`, and names the task. */
INLINE void nios_gprof_stacks_add_context(struct nios_gprof_stacks_state *state, uint32_t sp,
                                          uint32_t exception)
{
    const struct nios_gprof_stacks_config *config = state->config;
    const uint8_t *name = NULL;
    nios_gprof_stacks_add_number(state, exception);
    state->stack.end = NULL;
    if (config->task)
        name = (const uint8_t *)config->task(&state->stack);
    if (THUMB_BIT && exception)
        name = NULL;
    KEEP_IN_REGISTER(name);
    if (!nios_gprof_stacks_holds(&state->stack, sp)) {
        if (state->stack.end) /* the kernel has chosen the task, but not yet switched to it */
            name = NULL;
        state->stack.end = (const void *)(uintptr_t)sp;
        KEEP_IN_REGISTER(name);
        if (nios_gprof_stacks_holds(&config->stack, sp))
            state->stack.end = config->stack.end;
    }
    /* Four characters make a number, and a zero ends them. */
    uint32_t four;
    do {
        for (four = 0; name && *name && !(four >> 24) && state->end < state->last_word; name++)
            four = four << 8 | *name;
        nios_gprof_stacks_add_number(state, four);
        KEEP_IN_REGISTER(four);
    } while (four);
}

INLINE void nios_gprof_stacks_add_sample(struct nios_gprof_stacks_state *state,
                                         const struct nios_gprof_registers *registers)
{
    uint32_t sp = registers->sp & ~UINT32_C(3);
    state->last_code = registers->pc | THUMB_BIT;
    nios_gprof_stacks_open_line(state, state->build);
    nios_gprof_stacks_add_number(state, registers->pc >> 1);
    nios_gprof_stacks_add_context(state, sp, registers->exception);

    uint32_t high = ADDRESS(state->stack.end), bytes = high - sp;
    if (bytes > NIOS_GPROF_DEEPEST_BYTES)
        bytes = NIOS_GPROF_DEEPEST_BYTES;
    if (high < state->highest_code)
        high = state->highest_code;
    state->low = state->lowest_code < sp ? state->lowest_code : sp;
    state->span = (THUMB_BIT && registers->exception ? UINT32_MAX : high) - state->low;

    /* The registers count as words just below the stack. */
    const uint32_t *words = registers->words, *stack = (const uint32_t *)(uintptr_t)sp;
    state->last_place = sp - 16;
    nios_gprof_stacks_add_words(state, words, words + 3, sp - ADDRESS(words + 3));
    nios_gprof_stacks_add_words(state, stack, stack + bytes / 4, 0);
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
            nios_gprof_stacks_add_sample(state, registers);
        }
    }
    nios_gprof_stacks_try_to_close_line(state, registers && state->put);
    BARRIER();
    state->ready = true;
}

/* Control */

INLINE void nios_gprof_stacks_add_code(struct nios_gprof_stacks_state *state, const uint8_t *code,
                                       uint32_t end)
{
    uint32_t start = ADDRESS(code);
    if (start >= end)
        return;
    if (start < state->lowest_code)
        state->lowest_code = start + 1; /* code may start at 0, and zeros are many */
    if (end > state->highest_code)
        state->highest_code = end + THUMB_BIT;
    nios_gprof_stacks_add_number(state, start);
    nios_gprof_stacks_add_number(state, end - start);
    nios_gprof_stacks_add_number(state, nios_gprof_hash(code, end - start));
}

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
    state->line_bytes = (ptrdiff_t)(config->buffer_bytes / 4);
    state->limit = state->unsent + config->buffer_bytes - state->line_bytes;
    state->line_number = state->weight = state->highest_code = 0;
    state->lowest_code = UINT32_MAX;
    nios_gprof_stacks_open_line(state, BUILDS + STACKS_VERSION);
    nios_gprof_stacks_add_number(state, config->rate);
    nios_gprof_stacks_add_number(state, ADDRESS(nios_gprof_stacks_sample));
    const struct nios_gprof_range *code = config->code;
    do
        nios_gprof_stacks_add_code(state, (const uint8_t *)code->start, ADDRESS(code->end));
    while (++code != config->code + 2);
    state->build = state->checksum % BUILDS;
    state->start = nios_gprof_stacks_end_line(state);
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
    /* A line is released with its last character, so that the open one can be closed. */
    while (put && state->tail != head) {
        int character = *(char *)at;
        if (character) {
            if (!left)
                break;
            uintptr_t last = (uintptr_t)at + left;
            do {
                put((char)character);
                at++;
                KEEP_IN_REGISTER(at);
            } while ((uintptr_t)at != last && (character = *(char *)at));
            left = last - (uintptr_t)at;
        } else if (++at == state->start) {
            at = state->tail;
        } else {
            bool identity_is_due = at[-ENDING_BYTES] == nios_gprof_digits[LAST_NUMBER];
            state->tail = at = at < state->limit ? at : state->start;
            if (identity_is_due)
                at = (uint8_t *)state->config->buffer;
        }
    }
    state->unsent = at;
    return most - left;
}

// NOLINTEND(performance-no-int-to-ptr, bugprone-signed-char-misuse)
