/* Completion scripts for bash and zsh, made from the option table. */
#include "src/cli/options/options.h"

static void put_bash_case(struct output *output, const struct option_entry *entry)
{
    put_format(output, "    --%s", entry->name);
    if (entry->letter)
        put_format(output, " | -%c", entry->letter);
    put_string(output, ") words='");
    put_choices(output, entry, " ");
    put_string(output, "' ;;\n");
}

void write_bash_completion(struct output *output)
{
    const struct option_entry *entry;
    put_string(output, "# shellcheck shell=bash\n"
                       "_nios_gprof() {\n"
                       "  local word=$2 option=$3 words=\n"
                       "  [[ $word == = ]] && word=\n"
                       "  [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
                       "  case $option in\n");
    for (size_t i = 0; (entry = option_at(i)); i++)
        if (entry->choice)
            put_bash_case(output, entry);
    put_string(output, "  esac\n"
                       "  [[ -z $words && $word == -* ]] && words='");
    for (size_t i = 0; (entry = option_at(i)); i++) {
        if (entry->name)
            put_format(output, " --%s%s", entry->name, entry->rule == ARGUMENT_REQUIRED ? "=" : "");
        if (entry->letter)
            put_format(output, " -%c", entry->letter);
    }
    put_string(output, "'\n"
                       "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                       "  [[ ${COMPREPLY[*]} == *= ]] && compopt -o nospace 2>/dev/null\n"
                       "  return 0\n"
                       "}\n"
                       "complete -o default -F _nios_gprof " PACKAGE_NAME "\n");
}

static void put_zsh_rest(struct output *output, const struct option_entry *entry)
{
    put_format(output, "[%s]", entry->help);
    if (entry->rule != ARGUMENT_NONE)
        put_format(output, "%s%s:", entry->rule == ARGUMENT_OPTIONAL ? "::" : ":", entry->argument);
    if (entry->choice) {
        put_char(output, '(');
        put_choices(output, entry, " ");
        put_char(output, ')');
    } else if (entry->rule != ARGUMENT_NONE) {
        put_string(output, strcmp(entry->argument, "FILE") == 0   ? "_files"
                           : strcmp(entry->argument, "DIRS") == 0 ? "_dir_list"
                                                                  : " ");
    }
    put_string(output, "' \\\n");
}

void write_zsh_completion(struct output *output)
{
    static const char *const after_letter[] = {
        [ARGUMENT_NONE] = "", [ARGUMENT_REQUIRED] = "+", [ARGUMENT_OPTIONAL] = "-"};
    static const char *const after_name[] = {
        [ARGUMENT_NONE] = "", [ARGUMENT_REQUIRED] = "=", [ARGUMENT_OPTIONAL] = "=-"};

    put_string(output, "#compdef " PACKAGE_NAME "\n_arguments -s -S \\\n");
    const struct option_entry *entry;
    for (size_t i = 0; (entry = option_at(i)); i++) {
        if (entry->letter) {
            put_format(output, "  '*-%c%s", entry->letter, after_letter[entry->rule]);
            put_zsh_rest(output, entry);
        }
        if (entry->name) {
            put_format(output, "  '*--%s%s", entry->name, after_name[entry->rule]);
            put_zsh_rest(output, entry);
        }
    }
    put_string(output, "  '1:image:_files' '*:profile:_files'\n");
}
