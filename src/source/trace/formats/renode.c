/* Renode's execution tracing, in its three text forms. The first is any list of addresses.

       0x96
       0x96: 0xF7FFFFEB
       0x00000096:   f7ffffeb  bl #-42        [Reset_Handler]
*/
#include "src/source/trace/formats/format.h"

#include <ctype.h>

struct traced {
    uint64_t address, opcode;
    unsigned opcode_digits;
    struct line rest;
};

/* A word other than "pc", which makes the number after it something else. */
static bool is_other_label(struct line word)
{
    bool has_letter = false;
    for (const char *at = word.start; at < word.end; at++) {
        if (isdigit(*at) || (at + 1 < word.end && strncasecmp(at, "pc", 2) == 0))
            return false;
        has_letter |= isalpha(*at) != 0;
    }
    return has_letter;
}

/* The first word with 0x, or else the last. What precedes it may be a time. */
static bool find_address(struct line *rest)
{
    struct line before = {0}, word = {0}, words = *rest;
    for (struct line taken; line_take_word(&words, &taken);) {
        before = word;
        word = taken;
        if (take_through(&taken, "=") && !is_other_label((struct line){word.start, taken.start}))
            word = taken, before = (struct line){0};
        if (word.end - word.start > 2 && strncasecmp(word.start, "0x", 2) == 0)
            break;
    }
    rest->start = word.start;
    return word.start && !is_other_label(before);
}

static bool parse(struct line rest, struct traced *traced)
{
    bool starts_with_0x = rest.end - rest.start > 2 && rest.start[1] == 'x';
    if ((!starts_with_0x && !find_address(&rest)) || !take_hex(&rest, &traced->address))
        return false;
    traced->opcode_digits = 0;
    if (take_text(&rest, ":")) {
        take_spaces(&rest);
        unsigned digits = take_hex(&rest, &traced->opcode);
        traced->opcode_digits = at_word_end(rest) && digits % 2 == 0 ? digits : 0;
        traced->rest = rest;
        return true;
    }
    return at_word_end(rest);
}

/* A debugger's dump of memory has several words to a line, and is seldom of code. */
static bool claims(struct line line, const struct read_options *options)
{
    struct traced traced;
    if (!line_after(line, "0x") || !parse(line, &traced) || traced.opcode_digits == 0)
        return false;
    struct line word;
    uint64_t number;
    return (!line_take_word(&traced.rest, &word) || take_hex(&word, &number) < 4 ||
            !at_word_end(word)) &&
           image_function_at(options->image, traced.address - options->load_offset) !=
               options->image->unknown;
}

static void read_trace(struct trace *trace, struct lines *lines)
{
    struct follower *follower = trace_core(trace, 0);
    struct traced traced = {0};
    for (struct line line; trace_next_line(trace, lines, &line);)
        if (parse(line, &traced))
            follower_run(follower, traced.address, traced.opcode, traced.opcode_digits / 2);
}

const struct trace_format renode_format = {claims, read_trace};
