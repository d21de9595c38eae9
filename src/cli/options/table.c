/* Every option, and what it sets. */
#include "src/cli/options/options.h"

#include "nios-gprof/base/text.h"

#include <errno.h>
#include <limits.h>
#include <math.h>

#define HANDLER(name) \
    static struct error *name(struct options *options, \
                              const struct option_entry *entry __attribute__((unused)), \
                              const char *argument __attribute__((unused)))

static void *member_of(struct options *options, const struct option_entry *entry)
{
    return (char *)options + entry->member;
}

static struct error *bad_value(const struct option_entry *entry, const char *argument,
                               const char *expected)
{
    return error_create("--%s needs %s, not '%s'", entry->name, expected, argument);
}

static struct error *bad_choice(const struct option_entry *entry, const char *argument)
{
    struct output list;
    output_init_memory(&list);
    put_string(&list, "one of ");
    put_choices(&list, entry, ", ");
    put_char(&list, '\0');
    struct error *error = bad_value(entry, argument, list.buffer);
    output_discard(&list);
    return error;
}

static struct error *choose(const struct option_entry *entry, const char *argument, size_t *index)
{
    for (*index = 0; entry->choice(*index); ++*index)
        if (strcmp(argument, entry->choice(*index)) == 0)
            return NULL;
    return bad_choice(entry, argument);
}

/* Decimal, or hexadecimal after 0x. A negative number wraps around. */
static bool parse_integer(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    return end != text && *end == '\0' && errno == 0;
}

static bool parse_real(const char *text, const char *unit, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && (*end == '\0' || strcmp(end, unit) == 0) && isfinite(*value);
}

HANDLER(set_flag)
{
    *(bool *)member_of(options, entry) = true;
    return NULL;
}

HANDLER(set_text)
{
    *(const char **)member_of(options, entry) = argument;
    return NULL;
}

/* GNU gprof takes a negative size for the least one. */
HANDLER(set_size)
{
    enum { LARGEST = 1 << 20 };
    uint64_t value;
    if (!parse_integer(argument, &value))
        return bad_value(entry, argument, "a whole number");
    *(unsigned *)member_of(options, entry) = argument[0] == '-' ? 0 : MIN(value, LARGEST);
    return NULL;
}

HANDLER(set_percent)
{
    double *percent = member_of(options, entry);
    if (!parse_real(argument, "%", percent) || *percent < 0)
        return bad_value(entry, argument, "a percentage");
    return NULL;
}

HANDLER(add_symspec)
{
    *ARRAY_PUSH(&options->symspecs) = (struct symspec){
        .text = argument,
        .filter = entry->filter,
        .exclude = entry->exclude,
    };
    return NULL;
}

/* -e and -f, and -E and -F, which filter time too. */
HANDLER(add_subtree_symspec)
{
    struct symspec symspec = {.text = argument,
                              .filter = FILTER_GRAPH,
                              .exclude = entry->exclude,
                              .with_callees = entry->exclude};
    *ARRAY_PUSH(&options->symspecs) = symspec;
    symspec.filter = entry->filter;
    if (entry->filter != FILTER_GRAPH)
        *ARRAY_PUSH(&options->symspecs) = symspec;
    return NULL;
}

/* A negative option drops its report when bare, and prints it less the matches otherwise. */
HANDLER(select_report)
{
    options->mentioned[entry->report] = true;
    options->wanted[entry->report] = argument || !entry->exclude;
    options->wanted_whole[entry->report] |= !argument && !entry->exclude;
    return argument ? add_symspec(options, entry, argument) : NULL;
}

HANDLER(select_report_with_file)
{
    options->mentioned[entry->report] = options->wanted[entry->report] = true;
    return set_text(options, entry, argument);
}

HANDLER(select_top)
{
    options->mentioned[REPORT_TOP] = options->wanted[REPORT_TOP] = true;
    if (!argument)
        return NULL;
    struct error *error = set_size(options, entry, argument);
    return error || options->report.top_rows > 0 ? error
                                                 : bad_value(entry, argument, "at least one row");
}

static const char *grouping_choice(size_t index)
{
    static const char *const names[] = {[BY_FUNCTION] = "function",
                                        [BY_INLINE] = "inline",
                                        [BY_LINE] = "line",
                                        [BY_FILE] = "file",
                                        [BY_TASK] = "task"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

HANDLER(set_grouping)
{
    size_t index;
    struct error *error = choose(entry, argument, &index);
    options->report.by = error ? BY_FUNCTION : (enum grouping)index;
    options->mentioned[REPORT_TOP] = options->wanted[REPORT_TOP] = true;
    return error;
}

static const char *input_choice(size_t index)
{
    static const char *const names[] = {[INPUT_AUTO] = "auto",
                                        [INPUT_SAMPLES] = "samples",
                                        [INPUT_TRACE] = "trace",
                                        [INPUT_SWO] = "swo"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

HANDLER(set_input)
{
    size_t index;
    struct error *error = choose(entry, argument, &index);
    options->read.input = error ? INPUT_AUTO : (enum input_kind)index;
    return error;
}

HANDLER(set_duration)
{
    if (!parse_real(argument, "s", &options->duration) || options->duration <= 0)
        return bad_value(entry, argument, "a positive number of seconds");
    return NULL;
}

HANDLER(set_min_count)
{
    options->report.min_count_given = true;
    if (argument[0] == '-' || !parse_integer(argument, &options->report.min_count))
        return bad_value(entry, argument, "a count");
    return NULL;
}

void options_add_source_directories(struct options *options, const char *directories)
{
    char *earlier = options->source_path;
    options->source_path = text_format("%s%s%s", earlier, *earlier ? ":" : "", directories);
    free(earlier);
}

HANDLER(add_directories)
{
    options_add_source_directories(options, argument);
    return NULL;
}

HANDLER(set_demangling)
{
    options->image.no_demangle = entry->exclude;
    if (argument)
        options->image.demangle_style = argument;
    return NULL;
}

static const char *layout_choice(size_t index)
{
    static const char *const names[] = {[LAYOUT_AUTO] = "auto",
                                        [LAYOUT_TAGGED] = "magic",
                                        [LAYOUT_BSD43] = "bsd",
                                        [LAYOUT_BSD44] = "4.4bsd"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

/* Scripts rely on GNU gprof reading only the first character. */
HANDLER(set_layout)
{
    for (size_t i = 0; layout_choice(i); i++) {
        if (argument[0] == layout_choice(i)[0]) {
            options->read.layout = (enum gmon_layout)i;
            return NULL;
        }
    }
    return bad_choice(entry, argument);
}

static const char *isa_choice(size_t index)
{
    return isa_at(index) ? isa_at(index)->name : NULL;
}

HANDLER(set_isa)
{
    options->image.isa = isa_named(argument);
    return options->image.isa ? NULL : bad_choice(entry, argument);
}

static const char *export_choice(size_t index)
{
    for (size_t i = 0; report_at(i); i++)
        if (report_at(i)->extensions && index-- == 0)
            return report_at(i)->name;
    return NULL;
}

HANDLER(set_export)
{
    options->export = report_named(argument);
    return options->export && options->export->extensions ? NULL : bad_choice(entry, argument);
}

HANDLER(set_rate)
{
    const double slowest = 1e-6, fastest = 1e12;
    double *rate = &options->read.rate;
    if (!parse_real(argument, "Hz", rate) || *rate < slowest || *rate > fastest)
        return bad_value(entry, argument, "a positive number of samples per second");
    return NULL;
}

HANDLER(set_load_offset)
{
    options->load_offset_given = true;
    if (!parse_integer(argument, &options->read.load_offset))
        return bad_value(entry, argument, "a decimal number, or a hexadecimal one with 0x");
    return NULL;
}

HANDLER(set_run)
{
    uint64_t run = RUN_LAST;
    if (strcmp(argument, "last") != 0 &&
        (!parse_integer(argument, &run) || run == 0 || run >= RUN_LAST))
        return bad_value(entry, argument, "the number of a dump, counting from 1, or last");
    options->read.run = run;
    return NULL;
}

static const char *shell_choice(size_t index)
{
    return index == 0 ? "bash" : index == 1 ? "zsh" : NULL;
}

HANDLER(ask_for_completion)
{
    bool bash = strcmp(argument, "bash") == 0;
    options->answer = bash ? write_bash_completion : write_zsh_completion;
    return bash || strcmp(argument, "zsh") == 0 ? NULL : bad_choice(entry, argument);
}

HANDLER(ask_for_help)
{
    options->answer = write_help;
    return NULL;
}

HANDLER(ask_for_version)
{
    options->answer = write_version;
    return NULL;
}

HANDLER(ask_for_isas)
{
    options->answer = write_isa_list;
    return NULL;
}

#define GNU(letter_, name_) .letter = (letter_), .name = (name_)
#define OURS(letter_, name_) .letter = (letter_), .name = (name_), .added = true
#define TAKES(argument_) .rule = ARGUMENT_REQUIRED, .argument = (argument_)
#define MAY_TAKE(argument_) .rule = ARGUMENT_OPTIONAL, .argument = (argument_)
#define SETS(handler, field) .apply = (handler), .member = offsetof(struct options, field)
#define FLAG(field) SETS(set_flag, field)
#define SELECTS(report_) .apply = select_report, .report = (report_)
#define FILTERS(report_, filter_) MAY_TAKE("SYMSPEC"), SELECTS(report_), .filter = (filter_)
#define SYMSPEC(handler, filter_) TAKES("SYMSPEC"), .apply = (handler), .filter = (filter_)

static const struct option_entry table[] = {
    {.heading = "Where the time went"},
    {OURS(0, "top"), MAY_TAKE("N"), SETS(select_top, report.top_rows),
     .help = "one screen: contexts and the N hottest rows"},
    {OURS(0, "by"), TAKES("WHAT"), .apply = set_grouping, .choice = grouping_choice,
     .help = "what a row of --top is"},
    {OURS(0, "tree"), FILTERS(REPORT_TREE, FILTER_TREE),
     .help = "the call tree, from the matches down"},
    {OURS(0, "callers"), SYMSPEC(select_report, FILTER_CALLERS), .report = REPORT_CALLERS,
     .help = "the call tree upwards from the matches"},
    {OURS(0, "task"), TAKES("NAME"), SETS(set_text, report.task),
     .help = "only that task or interrupt"},
    {OURS(0, "idle"), SYMSPEC(add_symspec, FILTER_IDLE), .help = "count the matches as idle too"},
    {OURS(0, "no-inline"), FLAG(image.no_inline), .help = "no frames for inlined functions"},
    {GNU('A', "annotated-source"), FILTERS(REPORT_SOURCE, FILTER_SOURCE),
     .help = "source with calls and samples per line"},
    {OURS(0, "disassemble"), FILTERS(REPORT_DISASSEMBLY, FILTER_DISASSEMBLY),
     .help = "instructions with samples and calls"},
    {OURS(0, "threshold"), TAKES("PERCENT"), SETS(set_percent, report.threshold),
     .help = "leave smaller shares out"},
    {GNU('I', "directory-path"), TAKES("DIRS"), .apply = add_directories,
     .help = "where to look for sources"},

    {.heading = "Sampling a running board"},
    {OURS(0, "attach"), TAKES("HOST:PORT"), SETS(set_text, attach),
     .help = "sample through this GDB server"},
    {OURS(0, "duration"), TAKES("SECONDS"), .apply = set_duration, .help = "for so long (10)"},
    {OURS(0, "no-halt"), FLAG(no_halt), .help = "never stop the core; no stacks"},

    {.heading = "Reading and keeping profiles"},
    {OURS(0, "save"), TAKES("FILE"), SETS(set_text, save_path),
     .help = "keep all that was sampled or read"},
    {OURS(0, "input"), TAKES("KIND"), .apply = set_input, .choice = input_choice,
     .help = "what a profile is, if it cannot say"},
    {OURS(0, "rate"), TAKES("HZ"), .apply = set_rate, .help = "the sampling rate, true or wanted"},
    {OURS(0, "load-offset"), TAKES("N"), .apply = set_load_offset,
     .help = "run-time address less link-time address"},
    {OURS(0, "run"), TAKES("N"), .apply = set_run,
     .help = "only the Nth dump of a log, or the last"},
    {OURS(0, "salvage"), FLAG(read.salvage), .help = "use the intact part of a damaged profile"},
    {OURS(0, "force"), FLAG(read.force), .help = "use a profile from another image"},
    {GNU('i', "file-info"), SELECTS(REPORT_INFO), .help = "describe the profiles"},
    {GNU('s', "sum"), FLAG(sum), .help = "write their sum to gmon.sum"},

    {.heading = "Stack and size, from the image alone"},
    {OURS(0, "stack-usage"), FILTERS(REPORT_STACK_USAGE, FILTER_STACK_ROOTS),
     .help = "the worst-case stack of each root"},
    {OURS(0, "calls"), TAKES("FILE"), SETS(set_text, report.calls_file),
     .help = "the targets of calls through pointers"},
    {OURS(0, "size"), SELECTS(REPORT_SIZE), .help = "what fills the flash and the RAM"},
    {OURS(0, "no-profile"), FLAG(no_profile), .help = "read only the image; implies -c"},

    {.heading = "Exporting, and comparing builds"},
    {OURS('o', "output"), TAKES("FILE"), SETS(set_text, output_path),
     .help = "write there; the extension picks a format"},
    {OURS(0, "export"), TAKES("FORMAT"), .apply = set_export, .choice = export_choice,
     .help = "write another format"},
    {OURS(0, "dump-arcs"), FLAG(dump_arcs), .help = "the arcs as a tab-separated table"},
    {OURS(0, "baseline"), TAKES("FILE"), SETS(select_report_with_file, report.baseline),
     .report = REPORT_BASELINE, .help = "compare with an earlier JSON export"},
    {OURS(0, "fail-above"), TAKES("PERCENT"), SETS(set_percent, report.fail_above),
     .help = "exit 2 if a cost grew by more than this"},

    {.heading = "GNU gprof's flat profile and call graph"},
    {GNU('p', "flat-profile"), FILTERS(REPORT_FLAT, FILTER_FLAT),
     .help = "time and calls per function"},
    {GNU('P', "no-flat-profile"), FILTERS(REPORT_FLAT, FILTER_FLAT), .exclude = true,
     .help = "no flat profile, or none for the matches"},
    {GNU('q', "graph"), FILTERS(REPORT_GRAPH, FILTER_GRAPH),
     .help = "the call graph, from the matches down"},
    {GNU('Q', "no-graph"), FILTERS(REPORT_GRAPH, FILTER_GRAPH), .exclude = true,
     .help = "no call graph, or none for the matches"},
    {GNU('b', "brief"), FLAG(report.brief), .help = "leave out the explanations"},
    {GNU('l', "line"), FLAG(report.by_line), .help = "report source lines instead of functions"},
    {GNU('c', "static-call-graph"), FLAG(costs.static_arcs),
     .help = "add the calls in the code that never ran"},
    {GNU('z', "display-unused-functions"), FLAG(report.show_unused),
     .help = "list functions without time or calls"},
    {OURS(0, "as-recorded"), FLAG(costs.as_recorded),
     .help = "do not repair callers and tail calls"},

    {.heading = "Names and machines"},
    {GNU(0, "demangle"), MAY_TAKE("STYLE"), .apply = set_demangling,
     .help = "demangle names (the default)"},
    {GNU(0, "no-demangle"), .apply = set_demangling, .exclude = true, .help = "print raw names"},
    {GNU('L', "print-path"), FLAG(report.full_paths), .help = "keep directories in file names"},
    {OURS(0, "isa"), TAKES("NAME"), .apply = set_isa, .choice = isa_choice,
     .help = "scan the code as this instruction set"},
    {OURS(0, "list-isas"), .apply = ask_for_isas, .help = "list the instruction sets"},

    {.heading = "Help"},
    {GNU('h', "help"), .apply = ask_for_help, .help = "print this summary"},
    {GNU('v', "version"), .apply = ask_for_version, .help = "print the version"},
    {OURS(0, "completion"), TAKES("SHELL"), .apply = ask_for_completion, .choice = shell_choice,
     .help = "print a completion script"},
    {GNU('d', "debug"), MAY_TAKE("MASK"), FLAG(trace),
     .help = "trace the stages of the run on stderr"},

    {.heading = "GNU gprof's other options"},
    {GNU('B', NULL), SELECTS(REPORT_GRAPH), .help = "the same as a bare -q"},
    {GNU('k', NULL), TAKES("FROM/TO"), .apply = add_symspec, .filter = FILTER_ARCS, .exclude = true,
     .help = "discard these arcs"},
    {GNU('n', "time"), SYMSPEC(add_symspec, FILTER_TIME),
     .help = "propagate time for the matches only"},
    {GNU('N', "no-time"), SYMSPEC(add_symspec, FILTER_TIME), .exclude = true,
     .help = "do not propagate the time of the matches"},
    {GNU('e', NULL), SYMSPEC(add_subtree_symspec, FILTER_GRAPH), .exclude = true,
     .help = "hide a function and what only it calls"},
    {GNU('E', NULL), SYMSPEC(add_subtree_symspec, FILTER_TIME), .exclude = true,
     .help = "-e and -N together"},
    {GNU('f', NULL), SYMSPEC(add_subtree_symspec, FILTER_GRAPH),
     .help = "show only a function and what it calls"},
    {GNU('F', NULL), SYMSPEC(add_subtree_symspec, FILTER_TIME), .help = "-f and -n together"},
    {GNU('J', "no-annotated-source"), FILTERS(REPORT_SOURCE, FILTER_SOURCE), .exclude = true,
     .help = "no source, or none for the matches"},
    {GNU('C', "exec-counts"), FILTERS(REPORT_COUNTS, FILTER_COUNTS),
     .help = "how often each function or block ran"},
    {GNU('Z', "no-exec-counts"), FILTERS(REPORT_COUNTS, FILTER_COUNTS), .exclude = true,
     .help = "no counts, or none for the matches"},
    {GNU('m', "min-count"), TAKES("N"), .apply = set_min_count,
     .help = "the least count that -C and -A show"},
    {GNU('t', "table-length"), TAKES("N"), SETS(set_size, report.table_length),
     .help = "top lines per file with -A (10)"},
    {GNU('x', "all-lines"), FLAG(report.all_lines),
     .help = "repeat the count on each line of a block"},
    {GNU('y', "separate-files"), FLAG(report.separate_files),
     .help = "write each listing to NAME-ann"},
    {GNU('r', "function-ordering"), SELECTS(REPORT_FUNCTION_ORDER),
     .help = "suggest a link order for functions"},
    {GNU('R', "file-ordering"), TAKES("FILE"), SETS(select_report_with_file, report.object_map),
     .report = REPORT_FILE_ORDER, .help = "the same for objects, given nm -A output"},
    {GNU('a', "no-static"), FLAG(image.no_static),
     .help = "join static functions to the one before"},
    {GNU('D', "ignore-non-functions"), FLAG(image.functions_only), .help = "ignore local labels"},
    {GNU('S', "external-symbol-table"), TAKES("FILE"), SETS(set_text, image.symbol_file),
     .help = "take the functions from nm output"},
    {GNU('O', "file-format"), TAKES("NAME"), .apply = set_layout, .choice = layout_choice,
     .help = "the gmon layout to read and write"},
    {GNU(0, "inline-file-names"), FLAG(report.inline_file_names),
     .help = "add file and line to names"},
    {GNU('T', "traditional"), FLAG(report.traditional), .help = "the BSD layout"},
    {GNU('w', "width"), TAKES("N"), SETS(set_size, report.width),
     .help = "the width of the index (80)"},
};

const struct option_entry *option_at(size_t index)
{
    return index < COUNT_OF(table) ? &table[index] : NULL;
}
