/* --help, --version and --list-isas. */
#include "src/cli/options/options.h"

enum { HELP_COLUMN = 38 };

void put_choices(struct output *output, const struct option_entry *entry, const char *separator)
{
    for (size_t i = 0; entry->choice(i); i++)
        put_format(output, "%s%s", i > 0 ? separator : "", entry->choice(i));
}

static void put_synopsis(struct output *output, const struct option_entry *entry)
{
    if (entry->letter)
        put_format(output, "  -%c%s", entry->letter, entry->name ? ", " : "");
    else
        put_spaces(output, sizeof "  -x, " - 1);
    if (entry->name)
        put_format(output, "--%s", entry->name);
    if (entry->rule == ARGUMENT_REQUIRED)
        put_format(output, "%c%s", entry->name ? '=' : ' ', entry->argument);
    if (entry->rule == ARGUMENT_OPTIONAL)
        put_format(output, "[=%s]", entry->argument);
}

static void put_option(struct output *output, const struct option_entry *entry)
{
    struct output synopsis;
    output_init_memory(&synopsis);
    put_synopsis(&synopsis, entry);
    put_bytes(output, synopsis.buffer, synopsis.used);
    put_spaces(output, MAX(HELP_COLUMN - (int)synopsis.used, 1));
    put_format(output, "%s\n", entry->help);
    output_discard(&synopsis);
    /* --list-isas has the one list that is too long for here. */
    if (entry->choice && strcmp(entry->name, "isa") != 0) {
        put_spaces(output, HELP_COLUMN);
        put_choices(output, entry, " ");
        put_char(output, '\n');
    }
}

void write_help(struct output *output)
{
    put_string(
        output,
        "Usage: " PACKAGE_NAME " [OPTION...] [IMAGE [PROFILE...]]\n"
        "Show where firmware spends its time, stack and flash.\n\n"
        "IMAGE is the linked executable (a.out). Each PROFILE (gmon.out) is a gmon file, a\n"
        "console log, a memory dump, a trace, an SWO capture, a list of addresses, or - for\n"
        "standard input; several are summed. By default, a profile with stacks gets --top\n"
        "and --tree, and any other the flat profile and the call graph.\n"
        "@FILE reads more arguments from FILE.\n");
    const struct option_entry *entry;
    for (size_t i = 0; (entry = option_at(i)); i++) {
        if (entry->heading)
            put_format(output, "\n%s:\n", entry->heading);
        else
            put_option(output, entry);
    }
    put_string(
        output,
        "\nA SYMSPEC is FUNCTION, FILE.c, FILE:FUNCTION or FILE:LINE, and may hold wildcards.\n"
        "An optional one must be attached to its option, as in -pmain.\n"
        "The exit status is 0, 1 after an error, or 2 when --fail-above trips.\n");
}

void write_version(struct output *output)
{
    put_string(output, PACKAGE_STRING "\nFree software under the GNU GPL, version 3 or later, with "
                                      "no warranty.\n");
}

void write_isa_list(struct output *output)
{
    for (size_t i = 0; isa_at(i); i++)
        put_format(output, "%-10s %s\n", isa_at(i)->name, isa_at(i)->description);
}
