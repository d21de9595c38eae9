#include "src/source/runtime/stack_line.h"

#include "src/source/runtime/marked_words.h"

enum { LAST_DIGIT = 32, LONGEST_NAME = 64, MOST_SLOTS = 1 << 24, MOST_PIECES = 2 };

static uint32_t mix(uint32_t value)
{
    value ^= value << 13;
    value ^= value >> 17;
    return (value ^ value << 5) + 1;
}

static uint32_t digit_at(const char *at)
{
    return word_digits[(uint8_t)*at] - 1U;
}

/* A read past the end, or of more than 32 bits, yields 0 and sets `is_malformed`. */
struct numbers {
    struct line rest;
    uint32_t sum;
    bool is_malformed;
};

static bool has_more(const struct numbers *numbers)
{
    return numbers->rest.start != numbers->rest.end && !numbers->is_malformed;
}

static uint32_t take_number(struct numbers *numbers)
{
    uint64_t value = 0;
    for (unsigned shift = 0; numbers->rest.start != numbers->rest.end && shift < 32; shift += 5) {
        uint64_t digit = digit_at(numbers->rest.start++);
        value |= digit % LAST_DIGIT << shift;
        if (digit >= LAST_DIGIT && value <= UINT32_MAX) {
            numbers->sum = (numbers->sum << 7 | numbers->sum >> 25) + (uint32_t)value;
            return value;
        }
    }
    numbers->is_malformed = true;
    return 0;
}

/* A later version may say anything, and must still be known by its checksum. */
static void parse_identity(struct stack_fields *fields, struct numbers *numbers)
{
    enum { RATE, ANCHOR, FIRST_PIECE, PIECE_NUMBERS = 3 };
    uint32_t values[FIRST_PIECE + PIECE_NUMBERS * MOST_PIECES + 1] = {0};
    size_t count = 0;
    for (; has_more(numbers); count += count + 1 < COUNT_OF(values))
        values[count] = take_number(numbers);
    fields->rate = values[RATE];
    fields->identity.anchor_name = "nios_gprof_stacks_sample";
    fields->identity.anchor = values[ANCHOR];
    fields->identity.pieces.count = 0;
    for (size_t i = FIRST_PIECE; i + PIECE_NUMBERS <= count; i += PIECE_NUMBERS)
        *ARRAY_PUSH(&fields->identity.pieces) =
            (struct code_piece){values[i], values[i + 1], values[i + 2]};
    fields->build = numbers->sum % STACK_BUILDS;
}

static void parse_sample(struct stack_fields *fields, struct numbers *numbers)
{
    uint32_t code = fields->pc = take_number(numbers) << 1;
    fields->exception = take_number(numbers);
    fields->task.count = fields->words.count = 0;
    for (uint32_t characters; (characters = take_number(numbers));)
        for (int shift = 24; shift >= 0 && fields->task.count < LONGEST_NAME; shift -= 8)
            if (characters >> shift)
                *ARRAY_PUSH(&fields->task) = (char)(characters >> shift);
    *ARRAY_PUSH(&fields->task) = '\0';

    for (uint64_t slots = 0; has_more(numbers);) {
        uint32_t step = take_number(numbers), value = take_number(numbers);
        bool is_pointer = step % 2;
        slots += step / 2 + is_pointer;
        numbers->is_malformed |= step == 0 || slots > MOST_SLOTS;
        if (!is_pointer)
            code += value % 2 ? ~value : value;
        *ARRAY_PUSH(&fields->words) =
            (struct stack_word){slots - 1, is_pointer ? slots - 1 + value : code, is_pointer};
    }
}

static bool parse_fields(struct stack_fields *fields, struct line text)
{
    struct numbers numbers = {.rest = text};
    fields->build = take_number(&numbers);
    /* The sum does not show the loss of a first number of 0, but the PC then takes its place. */
    if (fields->build >= 2 * STACK_BUILDS)
        return false;
    fields->is_identity = fields->build >= STACK_BUILDS;
    fields->version = fields->build - STACK_BUILDS;
    (fields->is_identity ? parse_identity : parse_sample)(fields, &numbers);
    fields->sum = numbers.sum;
    return !numbers.is_malformed;
}

void stack_fields_deinit(struct stack_fields *fields)
{
    free(fields->identity.pieces.items);
    free(fields->task.items);
    free(fields->words.items);
}

static uint32_t four_digits(const char *at)
{
    return digit_at(at) | digit_at(at + 1) << 6 | digit_at(at + 2) << 12 | digit_at(at + 3) << 18;
}

bool stack_ending_parse(struct stack_ending *ending, struct line word, uint32_t sum)
{
    uint32_t count = four_digits(word.end - STACK_ENDING_DIGITS);
    *ending = (struct stack_ending){count % 64, count / 64, four_digits(word.end - 4)};
    return ending->checksum == mix(sum + count) >> 8;
}

bool stack_line_parse(struct stack_fields *fields, struct stack_ending *ending, struct line word)
{
    return word.end - word.start > STACK_ENDING_DIGITS &&
           parse_fields(fields, stack_line_fields(word)) &&
           stack_ending_parse(ending, word, fields->sum);
}
