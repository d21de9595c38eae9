/* Parses the command line by the option table, and settles what the options mean together. */
#include "src/cli/options/options.h"

#include "nios-gprof/base/text.h"

#include <getopt.h>
#include <strings.h>

/* getopt_long returns a letter, or this plus an index into the table. */
enum { FIRST_LONG_CODE = 256 };

struct getopt_tables {
    struct output letters;
    ARRAY(struct option) names;
};

static void add_name(struct getopt_tables *tables, size_t index, size_t length)
{
    static const int rules[] = {[ARGUMENT_NONE] = no_argument,
                                [ARGUMENT_REQUIRED] = required_argument,
                                [ARGUMENT_OPTIONAL] = optional_argument};
    const struct option_entry *entry = option_at(index);
    *ARRAY_PUSH(&tables->names) =
        (struct option){text_format("%.*s", (int)length, entry->name), rules[entry->rule], NULL,
                        FIRST_LONG_CODE + (int)index};
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* An abbreviation that GNU gprof accepts keeps its meaning, though an added option starts the same
   way: --dis is not ambiguous. */
static void keep_abbreviations(struct getopt_tables *tables, size_t index)
{
    const char *name = option_at(index)->name;
    size_t shared[2] = {0}; /* with GNU's options, and with added ones */
    const struct option_entry *other;
    for (size_t i = 0; (other = option_at(i)); i++)
        if (other->name && i != index)
            shared[other->added] = MAX(shared[other->added], common_length(name, other->name));
    for (size_t length = shared[false] + 1; length <= shared[true]; length++)
        add_name(tables, index, length);
}

static void getopt_tables_init(struct getopt_tables *tables)
{
    static const char *const colons[] = {
        [ARGUMENT_NONE] = "", [ARGUMENT_REQUIRED] = ":", [ARGUMENT_OPTIONAL] = "::"};
    *tables = (struct getopt_tables){0};
    output_init_memory(&tables->letters);
    put_char(&tables->letters, ':');
    const struct option_entry *entry;
    for (size_t i = 0; (entry = option_at(i)); i++) {
        if (entry->letter) {
            put_char(&tables->letters, entry->letter);
            put_string(&tables->letters, colons[entry->rule]);
        }
        if (entry->name)
            add_name(tables, i, strlen(entry->name));
        if (entry->name && !entry->added)
            keep_abbreviations(tables, i);
    }
    put_char(&tables->letters, '\0');
    *ARRAY_PUSH(&tables->names) = (struct option){0};
}

static void getopt_tables_deinit(struct getopt_tables *tables)
{
    for (size_t i = 0; i < tables->names.count; i++)
        free((char *)tables->names.items[i].name);
    free(tables->names.items);
    output_discard(&tables->letters);
}

static const struct option_entry *entry_for(int code)
{
    if (code >= FIRST_LONG_CODE)
        return option_at(code - FIRST_LONG_CODE);
    for (size_t i = 0; option_at(i); i++)
        if (option_at(i)->letter == code)
            return option_at(i);
    return NULL;
}

static struct error *usage_error(int code, const char *argument)
{
    struct error *error;
    if (code == ':')
        error = error_create("%s needs an argument", argument);
    else if (optopt >= FIRST_LONG_CODE)
        error = error_create("--%s takes no argument", entry_for(optopt)->name);
    else if (optopt)
        error = error_create("unknown option -%c", optopt);
    else
        error = error_create("unknown or ambiguous option %s", argument);
    return error_with_hint(error, "--help lists the options");
}

size_t options_count_requests(const struct options *options)
{
    size_t count = options->sum + options->dump_arcs + (options->export != NULL);
    for (size_t i = 0; i < TEXT_REPORT_COUNT; i++)
        count += options->wanted[i];
    return count;
}

static bool wants_image_alone(const struct options *options)
{
    size_t of_image = options->wanted[REPORT_STACK_USAGE] + options->wanted[REPORT_SIZE];
    size_t of_either = options->wanted[REPORT_BASELINE] + (options->export != NULL);
    return of_image > 0 && !options->save_path &&
           of_image + of_either == options_count_requests(options);
}

static struct error *apply_options(struct options *options)
{
    struct getopt_tables tables;
    getopt_tables_init(&tables);
    int count = (int)options->arguments.count, code;
    char **arguments = options->arguments.items;
    struct error *error = NULL;
    optind = 0;
    while (!error && !options->answer &&
           (code = getopt_long(count, arguments, tables.letters.buffer, tables.names.items,
                               NULL)) != -1) {
        const struct option_entry *entry = entry_for(code);
        error =
            entry ? entry->apply(options, entry, optarg) : usage_error(code, arguments[optind - 1]);
    }
    getopt_tables_deinit(&tables);
    if (error || options->answer)
        return error;

    options->image_named = optind < count;
    options->profiles_named = optind + 1 < count;
    options->image_path = options->image_named ? arguments[optind] : "a.out";
    for (int i = optind + 1; i < count; i++)
        *ARRAY_PUSH(&options->profile_paths) = arguments[i];
    options->no_profile |=
        !options->profiles_named && !options->attach && wants_image_alone(options);
    if (!options->profiles_named && !options->no_profile && !options->attach)
        *ARRAY_PUSH(&options->profile_paths) = "gmon.out";
    return NULL;
}

static const struct report *export_for_path(const char *path)
{
    size_t length = strlen(path);
    const struct report *report;
    for (size_t i = 0; (report = report_at(i)); i++) {
        for (const char *next = report->extensions; next && *next; next += strspn(next, " ")) {
            size_t size = strcspn(next, " ");
            if (length > size && path[length - size - 1] == '.' &&
                strncasecmp(path + length - size, next, size) == 0)
                return report;
            next += size;
        }
    }
    return NULL;
}

static struct error *check_combination(const struct options *options)
{
    if (options->wanted[REPORT_FUNCTION_ORDER] && options->wanted[REPORT_FILE_ORDER])
        return error_create("-r and -R cannot be used together");
    if (options->dump_arcs && options->export)
        return error_create("--dump-arcs and --export cannot be used together");
    if (options->report.fail_above >= 0 && !options->report.baseline)
        return error_create("--fail-above needs --baseline=FILE.json to compare with");
    if (options->report.baseline && (options->export || options->dump_arcs) &&
        !options->output_path)
        return error_create("the comparison goes to standard output, so the export needs -o FILE");
    if (!options->attach && (options->no_halt || options->duration > 0))
        return error_create("--duration and --no-halt need --attach=HOST:PORT");
    if (options->attach && (options->profiles_named || options->no_profile))
        return error_with_hint(
            error_create("--attach takes the image and no profile"),
            "keep its samples with --save, and name that file beside the others");
    if (options->report.calls_file && !options->wanted[REPORT_STACK_USAGE])
        return error_create("--calls needs --stack-usage");
    if (options->save_path && strcmp(options->save_path, "-") == 0)
        return error_create("--save needs a file, since the reports go to standard output");
    if (options->no_profile && options->save_path)
        return error_create("--save needs a profile, so it cannot go with --no-profile");
    if (options->no_profile && options->profiles_named)
        return error_create("--no-profile reads only the image, but %s was named too",
                            options->profile_paths.items[0]);
    if (options->no_profile && (options->sum || options->wanted[REPORT_INFO]))
        return error_create("-s and -i need a profile, so they cannot go with --no-profile");
    return NULL;
}

/* Beside our own reports, a symspec on -p or -q only filters, as it does beside an export. */
static void drop_mere_filters(struct options *options)
{
    bool *wanted = options->wanted;
    if (wanted[REPORT_BASELINE] || wanted[REPORT_TOP] || wanted[REPORT_TREE] ||
        wanted[REPORT_CALLERS]) {
        wanted[REPORT_FLAT] &= options->wanted_whole[REPORT_FLAT];
        wanted[REPORT_GRAPH] &= options->wanted_whole[REPORT_GRAPH];
    }
}

static void derive_settings(struct options *options)
{
    drop_mere_filters(options);
    const char *inherited = getenv("GPROF_PATH");
    if (inherited && *inherited)
        options_add_source_directories(options, inherited);
    options->report.source_path = options->source_path;
    options->report.width = MAX(options->report.width, 1);
    options->report.by_line |= options->sum; /* as in GNU gprof */
    bool only_size = options->wanted[REPORT_SIZE] && options_count_requests(options) == 1;
    options->costs.static_arcs |= options->no_profile && !only_size;
    /* Without a profile every function is unused. */
    options->report.show_unused |= options->no_profile;
    if (options->output_path && strcmp(options->output_path, "-") == 0)
        options->output_path = NULL;
    if (options->output_path && !options->export && !options->dump_arcs)
        options->export = export_for_path(options->output_path);
}

struct error *options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){
        .report = {.top_rows = 20,
                   .width = 80,
                   .table_length = 10,
                   .min_count = 1,
                   .fail_above = -1,
                   .threshold = -1},
        .source_path = text_copy(""),
    };
    *ARRAY_PUSH(&options->arguments) = text_copy(PACKAGE_NAME);
    struct error *error = NULL;
    for (int i = 1; i < argc && !error; i++)
        error = options_add_argument(options, argv[i]);
    ARRAY_RESERVE(&options->arguments, options->arguments.count + 1);
    options->arguments.items[options->arguments.count] = NULL;
    if (!error)
        error = apply_options(options);
    if (error || options->answer)
        return error;
    derive_settings(options);
    return check_combination(options);
}

static void strings_deinit(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
}

void options_deinit(struct options *options)
{
    strings_deinit(&options->arguments);
    strings_deinit(&options->argument_files);
    free(options->profile_paths.items);
    free(options->symspecs.items);
    free(options->source_path);
}
