/* Sampled addresses, one to a line: bare, with the counts of uniq -c, or within a console log. The
   first lines show what a sample looks like, so that a log's other addresses are passed over. */
#include "nios-gprof/base/text.h"
#include "src/source/envelope.h"
#include "src/source/stream_source.h"

#include "nios-gprof/base/sort.h"
#include "nios-gprof/program/hooks.h"

#include <ctype.h>
#include <inttypes.h>

enum { FEWEST_BARE_DIGITS = 4, FEWEST_SAMPLES = 8, MOST_FORMS = 64, UNIQ_COUNT_WIDTH = 7 };
enum { FULL_DIGITS = 8 };
#define LARGEST_COUNT (UINT64_C(1) << 40)

/* "[12:00:01] 75 PC: 0x1000 <main+4>" has the number 75, and the label and 0x as its form. */
struct sample_line {
    uint64_t address, number;
    uint32_t form;
    bool has_number, is_from_uniq;
};

static struct line take_last_word(struct line *rest)
{
    while (rest->end > rest->start && !isalnum(rest->end[-1]) && strchr(" :=,;", rest->end[-1]))
        rest->end--;
    struct line word = {rest->end, rest->end};
    while (word.start > rest->start && word.start[-1] != ' ')
        word.start--;
    rest->end = word.start;
    return word;
}

/* 0 unless the word is a label: letters, and no digit. */
static uint32_t label_hash(struct line word)
{
    uint32_t hash = 0;
    for (const char *at = word.start; at < word.end; at++) {
        if (isdigit(*at))
            return 0;
        hash = isalpha(*at) ? hash_pair(tolower(*at), hash) : hash;
    }
    return hash;
}

static bool ends_in_0x(struct line text)
{
    return text.end - text.start >= 2 && text.end[-2] == '0' && (text.end[-1] | ' ') == 'x';
}

static bool is_in_code(const struct read_options *options, uint64_t address)
{
    return address != 0 && image_function_at(options->image, address - options->load_offset) !=
                               options->image->unknown;
}

/* Takes the hex digits off the end. */
static struct line take_last_digits(struct line *rest)
{
    struct line digits = {rest->end, rest->end};
    while (digits.start > rest->start && hex_digit(digits.start[-1]) >= 0)
        digits.start--;
    rest->end = digits.start;
    return digits;
}

/* In a line of registers, such as "PC=8000124 LR=8000311", drops what follows the PC. */
static bool cut_after_pc(struct line *line)
{
    for (const char *at = line->start; line->end - at > 2; at++) {
        if ((at[0] | ' ') != 'p' || (at[1] | ' ') != 'c' || !strchr(" :=", at[2]))
            continue;
        const char *value = at + 2, *end;
        while (value < line->end && strchr(" :=", *value))
            value++;
        for (end = value; end < line->end && isalnum(*end);)
            end++;
        struct line prefix = {value, end}, digits = take_last_digits(&prefix);
        if (digits.start < end && (prefix.end == value || ends_in_0x(prefix))) {
            line->end = end;
            return true;
        }
    }
    return false;
}

/* Whether the word before an address with so many digits is an address too. */
static bool is_another_address(const struct read_options *options, struct line word, ptrdiff_t size)
{
    if (word.end - word.start > 2 && ends_in_0x((struct line){word.start, word.start + 2}))
        return true;
    struct line digits = take_last_digits(&word);
    uint64_t address;
    return digits.end - digits.start == size && (size >= FULL_DIGITS || ends_in_0x(word)) &&
           word_as_number(digits, 16, &address) && is_in_code(options, address);
}

static bool parse_line(const struct read_options *options, struct line rest,
                       struct sample_line *sample)
{
    bool names_pc = cut_after_pc(&rest);
    const char *start = rest.start, *symbol = rest.end[-1] == '>' ? line_after(rest, " <") : NULL;
    rest.end = symbol ? symbol - 2 : rest.end;
    struct line digits = take_last_digits(&rest);
    bool has_0x = ends_in_0x(rest);
    rest.end -= has_0x ? 2 : 0;
    *sample = (struct sample_line){.form = has_0x};
    if ((!has_0x && digits.end - digits.start < FEWEST_BARE_DIGITS) ||
        (rest.end > rest.start && !strchr(" :=,;]>", rest.end[-1])) ||
        !word_as_number(digits, 16, &sample->address))
        return false;

    struct line word = take_last_word(&rest);
    uint32_t label = label_hash(word);
    if (label) {
        sample->form += 2 * label;
        word = take_last_word(&rest);
    }
    /* Two addresses on a line are something else, and the first is no count. */
    if (is_another_address(options, word, digits.end - digits.start))
        return names_pc;
    sample->has_number = word_as_number(word, 10, &sample->number);
    sample->is_from_uniq = word.end - start == UNIQ_COUNT_WIDTH;
    return true;
}

/* What the lines that a stream holds say about the whole list. */
struct list_head {
    uint32_t form;
    size_t lines, samples, in_code;
    bool is_zephyr; /* whose words are mostly addresses too */
    ARRAY(struct sample_line) parsed;
};

static void choose_form(struct list_head *head, const struct read_options *options)
{
    struct {
        uint32_t form;
        size_t samples, in_code;
    } forms[MOST_FORMS];
    size_t count = 0;
    for (size_t i = 0; i < head->parsed.count; i++) {
        const struct sample_line *sample = &head->parsed.items[i];
        size_t k = 0;
        while (k < count && forms[k].form != sample->form)
            k++;
        if (k == MOST_FORMS)
            continue;
        if (k == count)
            forms[count++] = (__typeof__(*forms)){.form = sample->form};
        forms[k].samples++;
        forms[k].in_code += is_in_code(options, sample->address);
        if (forms[k].in_code + forms[k].samples > head->in_code + head->samples &&
            forms[k].in_code >= head->in_code) {
            head->form = sample->form;
            head->samples = forms[k].samples;
            head->in_code = forms[k].in_code;
        }
    }
}

static struct list_head read_head(const struct stream *stream, const struct read_options *options)
{
    struct list_head head = {0};
    struct lines lines;
    lines_init_held(&lines, stream);
    struct sample_line sample;
    for (struct line line; head.parsed.count < STREAM_HEAD_BYTES / 8 && lines_next(&lines, &line);
         head.lines++)
        if (zephyr_perf_envelope.claims_line(line))
            head.is_zephyr = true;
        else if (parse_line(options, line, &sample))
            *ARRAY_PUSH(&head.parsed) = sample;
    lines_deinit(&lines);
    choose_form(&head, options);
    return head;
}

/* A log may hold a dump as well as some addresses, so only a list with little else is claimed
   before the dumps were looked for. */
static bool claims_list(const struct stream *stream, const struct read_options *options,
                        bool among_other_text)
{
    if (options->input != INPUT_AUTO)
        return false;
    struct list_head head = read_head(stream, options);
    free(head.parsed.items);
    bool is_all = stream->ended && head.samples == head.lines;
    return !head.is_zephyr && 2 * head.in_code > head.samples &&
           (head.samples >= FEWEST_SAMPLES || is_all) &&
           (among_other_text || 10 * head.samples >= 9 * head.lines);
}

static bool claims(const struct stream *stream, const struct read_options *options)
{
    return claims_list(stream, options, false);
}

static bool claims_at_last(const struct stream *stream, const struct read_options *options)
{
    return claims_list(stream, options, true);
}

enum numbers { NUMBERS_ARE_COUNTS, NUMBERS_ARE_TIMES, NUMBERS_ARE_AMBIGUOUS };

/* Times and line numbers rise. So do counts that were sorted, but then no address comes twice. */
static enum numbers meaning_of_numbers(struct list_head *head)
{
    struct sample_line *samples = head->parsed.items;
    size_t count = 0, rises = 0, falls = 0, from_uniq = 0, repeats = 0;
    for (size_t i = 0; i < head->parsed.count; i++) {
        if (samples[i].form != head->form || !samples[i].has_number)
            continue;
        rises += count > 0 && samples[i].number > samples[count - 1].number;
        falls += count > 0 && samples[i].number < samples[count - 1].number;
        from_uniq += samples[i].is_from_uniq;
        samples[count++] = samples[i];
    }
    if (rises <= 10 * falls)
        return NUMBERS_ARE_COUNTS;
    SORT_BY(samples, count, address);
    for (size_t i = 1; i < count; i++)
        repeats += samples[i].address == samples[i - 1].address;
    if (repeats > 0 && count >= FEWEST_SAMPLES)
        return NUMBERS_ARE_TIMES;
    return from_uniq == count ? NUMBERS_ARE_COUNTS : NUMBERS_ARE_AMBIGUOUS;
}

/* Whether small numbers lead from one to the next, as the depths among Zephyr's words do. */
static bool has_depths(const struct list_head *head)
{
    enum { DEEPEST = 64 };
    const struct sample_line *words = head->parsed.items;
    size_t chained = 0;
    for (size_t at = 0; at < head->parsed.count;) {
        bool is_depth = words[at].address > 0 && words[at].address <= DEEPEST;
        chained += is_depth ? words[at].address + 1 : 0;
        at += is_depth ? words[at].address + 1 : 1;
    }
    return head->form == 0 && head->parsed.count >= FEWEST_SAMPLES &&
           4 * chained > 3 * head->parsed.count;
}

static struct error *add_lines(const struct stream_reading *reading, struct lines *lines,
                               uint32_t form, bool counted)
{
    const struct read_options *options = reading->options;
    struct stack_table *stacks = &reading->recording->stacks;
    uint32_t root = stack_table_root(
        stacks, (struct recorded_context){.entry = NO_ADDRESS, .rate = options->rate});
    uint64_t others = 0, total = 0;
    for (struct line line; lines_next(lines, &line);) {
        struct sample_line sample;
        if (!parse_line(options, line, &sample) || sample.form != form ||
            sample.address >= ADDRESS_ASLEEP ||
            (lines->is_unterminated && !is_in_code(options, sample.address))) {
            others++;
            continue;
        }
        uint64_t count = counted && sample.has_number ? sample.number : 1;
        if (count > LARGEST_COUNT || (total += count) > LARGEST_COUNT << 12)
            return error_create("%s:%" PRIu32 ": the count is too large", reading->stream->name,
                                lines->number);
        stack_table_add_pc(stacks, root, code_address(options->image, sample.address), count);
    }
    if (total == 0)
        return error_create("%s: no line ends in an address", reading->stream->name);
    if (others > 0)
        notice_add(reading->notices,
                   "%s: read %" PRIu64 " sampled addresses, and passed over %" PRIu64
                   " other line%s",
                   reading->stream->name, total, others, plural(others));
    return NULL;
}

static struct error *read_list(const struct stream_reading *reading)
{
    struct stream *stream = reading->stream;
    struct list_head head = read_head(stream, reading->options);
    for (size_t seen = stream_held(stream);
         head.in_code < FEWEST_SAMPLES && seen < STREAM_HEAD_BYTES && stream_fill(stream);
         seen = stream_held(stream)) {
        free(head.parsed.items);
        head = read_head(stream, reading->options);
    }
    bool has_stacks = reading->options->input == INPUT_AUTO && has_depths(&head);
    enum numbers numbers = meaning_of_numbers(&head);
    free(head.parsed.items);
    if (has_stacks)
        return error_with_hint(
            error_create("%s: these look like Zephyr's stack samples without their first line, "
                         "\"Perf buf length\"",
                         stream->name),
            "capture from before perf printbuf, or give --input=samples if each line is a sample");
    if (numbers == NUMBERS_ARE_AMBIGUOUS)
        return error_with_hint(
            error_create("%s: the rising numbers before the addresses may be counts or times",
                         stream->name),
            "take times away, or keep counts as uniq -c prints them");

    struct lines lines;
    lines_init_stream(&lines, stream);
    struct error *error = add_lines(reading, &lines, head.form, numbers == NUMBERS_ARE_COUNTS);
    lines_deinit(&lines);
    return error;
}

const struct stream_source address_list_source = {
    .name = "a list of sampled addresses",
    .fallback_for = INPUT_SAMPLES,
    .claims = claims,
    .claims_at_last = claims_at_last,
    .read = read_list,
};
