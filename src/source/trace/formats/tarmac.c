/* Arm's Tarmac. A line has a time, a unit and a processor, any of which may be missing, then a
   type. These are the instructions; IS (skipped) and IF (folded) are as IT.

       IT (INDEX) ADDRESS OPCODE ...       IT ADDRESS OPCODE ...
       IT (ADDRESS) OPCODE ...             IT (ADDRESS:INDEX) ADDRESS OPCODE ...
       ES (ADDRESS:OPCODE) ...
*/
#include "src/source/trace/formats/format.h"

#include <ctype.h>

enum line_type { TYPE_OTHER, TYPE_INSTRUCTION, TYPE_ES, TYPE_EXCEPTION };

/* A time, a unit, a processor and the type; a console may add a date and a time of its own. */
enum { LAST_TYPE_WORD = 6 };

struct traced {
    uint64_t address, opcode;
    unsigned opcode_digits; /* 0 if the fetch failed */
};

/* `before` gets the word before the type. */
static enum line_type take_type(struct line *rest, struct line *before)
{
    struct line word;
    *before = (struct line){rest->start, rest->start};
    for (unsigned i = 0; i < LAST_TYPE_WORD && line_take_word(rest, &word); i++, *before = word) {
        size_t size = word.end - word.start;
        char first = word.start[0], second = size > 1 ? word.start[1] : ' ';
        if (size == 2 && first == 'I' && (second == 'T' || second == 'S' || second == 'F'))
            return TYPE_INSTRUCTION;
        if (size == 2 && first == 'E' && second == 'S')
            return TYPE_ES;
        if (first == 'E' && (size == 1 || take_text(&word, "EXC")))
            return size > 1 || line_after(*rest, "CoreEvent_") ? TYPE_EXCEPTION : TYPE_OTHER;
        /* Registers and memory, which are most of a trace. */
        if ((first == 'R' && size == 1) || (first == 'M' && (second == 'R' || second == 'W')))
            break;
    }
    return TYPE_OTHER;
}

static bool take_opcode(struct line *rest, struct traced *traced)
{
    traced->opcode_digits = take_digits(rest, 16, &traced->opcode);
    return traced->opcode_digits == 4 || traced->opcode_digits == 8 || take_text(rest, "----");
}

static bool parse_es(struct line rest, struct traced *traced)
{
    take_spaces(&rest);
    return take_text(&rest, "(") && take_digits(&rest, 16, &traced->address) &&
           take_text(&rest, ":") && take_opcode(&rest, traced);
}

/* Physical addresses may follow the address, after a colon. */
static bool parse_address_and_opcode(struct line rest, struct traced *traced)
{
    take_spaces(&rest);
    if (!take_digits(&rest, 16, &traced->address) ||
        !(take_text(&rest, ":") ? take_through(&rest, " ") : take_spaces(&rest)))
        return false;
    take_spaces(&rest);
    return take_opcode(&rest, traced) && (traced->opcode_digits == 0 || at_word_end(rest));
}

static bool parse_it(struct line rest, struct traced *traced)
{
    take_spaces(&rest);
    if (!take_text(&rest, "("))
        return parse_address_and_opcode(rest, traced);
    uint64_t bracketed;
    if (!take_digits(&rest, 16, &bracketed) || !take_through(&rest, ")"))
        return false;
    if (parse_address_and_opcode(rest, traced))
        return true;
    traced->address = bracketed;
    return take_spaces(&rest) && take_opcode(&rest, traced) && at_word_end(rest);
}

static bool parse_instruction(enum line_type type, struct line rest, struct traced *traced)
{
    return type == TYPE_ES ? parse_es(rest, traced)
                           : type == TYPE_INSTRUCTION && parse_it(rest, traced);
}

static bool claims(struct line line, const struct read_options *options)
{
    struct line before;
    (void)options;

    enum line_type type = take_type(&line, &before);
    return parse_instruction(type, line, &(struct traced){0});
}

/* Processors have names such as cpu0 or cluster0.cpu1. */
struct core_names {
    ARRAY(uint32_t) hashes;
};

static size_t core_number(struct core_names *names, struct line name)
{
    bool is_name = name.end - name.start > 3 && isalpha(*name.start);
    uint32_t hash = is_name ? hash_bytes(name.start, name.end - name.start) : 0;
    size_t number = 0;
    while (number < names->hashes.count && names->hashes.items[number] != hash)
        number++;
    if (number == names->hashes.count && number < MOST_CORES)
        *ARRAY_PUSH(&names->hashes) = hash;
    return number;
}

static bool enters_handler(struct line event)
{
    static const char *const others[] = {"eset", "ESET", "eturn", "ETURN", "xit", "XIT"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (line_after(event, others[i]))
            return false;
    return true;
}

static void read_trace(struct trace *trace, struct lines *lines)
{
    struct core_names names = {0};
    struct follower *follower = NULL;
    for (struct line rest, before; trace_next_line(trace, lines, &rest);) {
        struct traced traced;
        enum line_type type = take_type(&rest, &before);
        if (parse_instruction(type, rest, &traced)) {
            follower = trace_core(trace, core_number(&names, before));
            if (traced.opcode_digits > 0)
                follower_run(follower, traced.address, traced.opcode, traced.opcode_digits / 2);
            else
                follower_reach(follower, traced.address);
        } else if ((type == TYPE_EXCEPTION || (type == TYPE_ES && line_after(rest, "EXC"))) &&
                   follower && enters_handler(rest)) {
            if (before.start < before.end && names.hashes.count > 1)
                follower = trace_core(trace, core_number(&names, before));
            follower_take_exception(follower, false);
        }
    }
    free(names.hashes.items);
}

const struct trace_format tarmac_format = {claims, read_trace};
