/* @FILE stands for the arguments in that file. */
#include "src/cli/options/options.h"

#include "nios-gprof/base/input.h"
#include "nios-gprof/base/libiberty.h"
#include "nios-gprof/base/text.h"

#include <unistd.h>

enum { MAX_FILES = 1000, MAX_NESTING = 16, MAX_ARGUMENTS = 1 << 20, SIZE_LIMIT = 16 << 20 };

static struct error *add(struct options *options, const char *argument, unsigned depth)
{
    /* As in binutils, an argument that names no file is taken as it stands. */
    if (argument[0] != '@' || access(argument + 1, F_OK) != 0) {
        if (options->arguments.count == MAX_ARGUMENTS)
            return error_create("more than %d arguments", MAX_ARGUMENTS);
        *ARRAY_PUSH(&options->arguments) = text_copy(argument);
        return NULL;
    }
    const char *path = argument + 1;
    if (depth == MAX_NESTING || options->argument_files.count == MAX_FILES)
        return error_create("%s: too many argument files; does one include itself?", path);
    *ARRAY_PUSH(&options->argument_files) = text_copy(path);

    char *text;
    struct error *error = input_read_text(path, SIZE_LIMIT, &text);
    if (error)
        return error;
    char **words = buildargv(text);
    /* Some versions of libiberty make an empty word of trailing or only blanks. */
    for (char **word = words; *word && !error; word++)
        if (**word || word[1])
            error = add(options, *word, depth + 1);
    freeargv(words);
    free(text);
    return error;
}

struct error *options_add_argument(struct options *options, const char *argument)
{
    return add(options, argument, 0);
}
