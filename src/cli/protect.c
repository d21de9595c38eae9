/* No output may replace an input. */
#include "run.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *path, const struct stat *file)
{
    struct stat status;
    return path &&
           (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
           status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

/* A separate debug file is an input that only the image names. */
static bool is_elf(const char *path)
{
    char magic[4];
    FILE *file = fopen(path, "rb");
    bool is = file && fread(magic, sizeof magic, 1, file) == 1 &&
              memcmp(magic, "\177ELF", sizeof magic) == 0;
    if (file)
        fclose(file);
    return is;
}

struct error *protect_inputs(const struct options *options, const char *path, bool may_be_profile)
{
    struct stat file;
    if (!path || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    bool is_input =
        is_file(options->image_path, &file) || is_file(options->image.symbol_file, &file) ||
        is_file(options->report.object_map, &file) || is_file(options->report.baseline, &file) ||
        is_file(options->report.calls_file, &file) || is_elf(path);
    for (size_t i = 0; i < options->profile_paths.count && !may_be_profile; i++)
        is_input |= is_file(options->profile_paths.items[i], &file);
    for (size_t i = 0; i < options->argument_files.count; i++)
        is_input |= is_file(options->argument_files.items[i], &file);
    if (!is_input)
        return NULL;
    return error_with_hint(error_create("%s: will not overwrite an input", path),
                           "name another file for the output");
}
