#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

bool symbol_is_mode_mark(const char *name)
{
    return name[0] == '$' && islower((unsigned char)name[1]) &&
           (name[2] == '\0' || name[2] == '.' || name[1] == 'x');
}

static bool is_one_of(const char *name, size_t length, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(words[i]) == length && strncasecmp(name, words[i], length) == 0)
            return true;
    return false;
}

/* Linker scripts name the edges of regions: _etext, __text_start, __init_array_end. */
static bool is_region_edge(const char *name)
{
    static const char *const classic[] = {"etext", "stext", "ftext", "edata", "sdata", "end"};
    static const char *const edges[] = {"start", "end", "begin", "limit", "base", "list"};

    if (text_starts_with(name, "__start_") || text_starts_with(name, "__stop_"))
        return true;
    size_t underscores = strspn(name, "_"), length = strlen(name += underscores);
    while (length > 0 && name[length - 1] == '_')
        length--;
    if (is_one_of(name, length, classic, COUNT_OF(classic)))
        return true;
    const char *last = memrchr(name, '_', length);
    return last && is_one_of(last + 1, name + length - last - 1, edges, COUNT_OF(edges)) &&
           (underscores >= 2 || strcasestr(name, "text") || strcasestr(name, "code"));
}

bool symbol_is_marker(const char *name)
{
    return name[0] == '$' || text_starts_with(name, ".L") || strstr(name, "$$") ||
           strstr(name, "gcc2_compiled") || strstr(name, "__gnu_compiled") || strchr(name, '\1') ||
           is_region_edge(name);
}

/* Some compilers and assemblers type their branch labels as functions: IAR's are ??NAME_1, and TI's
   are $C$L1, $1_$1 or whatever an assembly file has. */
static bool is_typed_label(const struct image *image, const struct symbol *symbol)
{
    const char *name = symbol->name;
    if (symbol->kind != SYMBOL_FUNCTION || symbol->size > 0 || symbol->binding != BINDING_LOCAL)
        return false;
    if (text_starts_with(name, "??") || text_starts_with(name, "$C$") ||
        (name[0] == '$' && isdigit((unsigned char)name[1])))
        return true;
    /* Only a scanner can tell which of an assembly file's labels start a routine. */
    if (!image->state->types_labels || symbol->file == NO_INDEX || !image->isa)
        return false;
    const char *extension = strrchr(image->state->symbol_files.items[symbol->file], '.');
    return extension && (!strcasecmp(extension, ".asm") || !strcasecmp(extension, ".s"));
}

/* The file's own machine decides this, whichever scanner was asked for. */
void symbol_take_mode(const struct image *image, struct symbol *symbol)
{
    if ((symbol->address & 1) && image->state->odd_address_mode) {
        symbol->mode = image->state->odd_address_mode;
        symbol->address--;
    }
}

const char *symbols_keep_name(const struct image *image, char *name)
{
    return *ARRAY_PUSH(&image->state->owned_names) = name;
}

void symbols_add(struct image *image, struct symbol symbol)
{
    struct image_state *state = image->state;
    if (symbol.name[0] == '\0')
        return;
    if (symbol.kind != SYMBOL_FUNCTION && symbol_is_mode_mark(symbol.name)) {
        *ARRAY_PUSH(&state->marks) = (struct mode_mark){symbol.address, symbol.name[1]};
        return;
    }
    if (is_typed_label(image, &symbol))
        symbol.kind = SYMBOL_LABEL;
    if (symbol.kind == SYMBOL_LABEL && symbol.size == 0 && symbol_is_marker(symbol.name))
        symbol.kind = SYMBOL_OTHER;
    if (symbol.kind == SYMBOL_OBJECT && symbol.size > 0)
        *ARRAY_PUSH(&state->data_in_code) =
            (struct range){symbol.address, symbol.address + symbol.size};
    if (symbol.kind <= SYMBOL_LABEL)
        symbol_take_mode(image, &symbol);
    *ARRAY_PUSH(&state->symbols) = symbol;
}

bool image_symbol_value(const struct image *image, const char *name, uint64_t *value)
{
    struct image_state *state = image->state;
    size_t index = 0;
    while (index < state->known_symbols.count &&
           strcmp(state->known_symbols.items[index].name, name) != 0)
        index++;
    if (index == state->known_symbols.count) {
        struct known_symbol known = {.name = text_copy(name)};
        for (size_t i = 0; i < state->symbols.count && !known.found; i++) {
            const struct symbol *symbol = &state->symbols.items[i];
            known.found = symbol->name[0] == name[0] && symbol->name[1] == name[1] &&
                          symbol->kind != SYMBOL_IMPORT && strcmp(symbol->name, name) == 0;
            known.value = symbol->address;
        }
        *ARRAY_PUSH(&state->known_symbols) = known;
    }
    const struct known_symbol *known = &state->known_symbols.items[index];
    if (known->found)
        *value = known->value;
    return known->found;
}

/* Any label may, but for one that ends something, or whose own end is at the same address. */
static bool may_start_list(const struct image *image, const struct symbol *label)
{
    const char *suffix = strrchr(label->name, '_');
    if (!suffix || strcmp(suffix, "_start") != 0)
        return !text_starts_with(label->name, "__stop_") &&
               (!suffix || strcmp(suffix, "_end") != 0);
    char *name = text_format("%.*s_end", (int)(suffix - label->name), label->name);
    uint64_t end;
    bool is_empty = image_symbol_value(image, name, &end) && end == label->address;
    free(name);
    return !is_empty;
}

bool image_list_starts_between(const struct image *image, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < image->state->symbols.count; i++) {
        const struct symbol *symbol = &image->state->symbols.items[i];
        if (symbol->size == 0 && symbol->address >= start && symbol->address <= end &&
            may_start_list(image, symbol))
            return true;
    }
    return false;
}

size_t image_plain_length(const char *symbol)
{
    /* Some ABIs begin a name with a dot, and Rust's older mangling has them inside. */
    const char *dot = symbol + strspn(symbol, ".");
    while ((dot = strchr(dot, '.')) && dot[1] == '.')
        dot += strspn(dot, ".");
    return dot ? (size_t)(dot - symbol) : strlen(symbol);
}

size_t symbol_cold_owner_length(const char *name)
{
    static const char suffix[] = ".cold";
    const char *dot = strrchr(name, '.');
    if (dot && isdigit((unsigned char)dot[1]))
        dot = memrchr(name, '.', dot - name);
    if (!dot || !text_starts_with(dot, suffix))
        return 0;
    char next = dot[sizeof suffix - 1];
    return next == '\0' || next == '.' ? dot - name : 0;
}

/* The time that it takes to reach the profiler is the profiler's. */
static bool is_stub_of_hook(const struct image *image, const struct symbol *symbol)
{
    if (symbol->binding != BINDING_LOCAL && !(symbol->flags & FUNCTION_STUB))
        return false;
    const char *hook = strstr(symbol->name, "mcount");
    if (!hook || (hook > symbol->name && isalnum((unsigned char)hook[-1])) ||
        isalnum((unsigned char)hook[strlen("mcount")]))
        return false;
    const char *const *pattern = image->isa ? image->isa->stub_names : NULL;
    for (; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, symbol->name, 0) == 0)
            return true;
    return symbol->flags & FUNCTION_STUB;
}

static uint32_t profiler_flags(const struct image *image, const struct symbol *symbol)
{
    /* Without leading underscores or dots, whose number varies with the ABI. */
    static const char *const hooks[] = {"mcount", "gnu_mcount_nc", "nios_mcount", "gprof_mcount",
                                        "fentry__"};
    static const char *const helpers[] = {
        "mcount_internal", "mcount_private", "mcount_record",  "mcount_allocate",
        "mcleanup",        "nios2_pcsample", "niosv_pcsample",
    };

    const char *name = symbol->name;
    uint64_t unused;
    if (is_stub_of_hook(image, symbol))
        return FUNCTION_PROFILER;
    while (*name == '_' || *name == '.')
        name++;
    /* Our runtime counts calls through these where a compiler's mcount is of no use. */
    if (*name == 'c' && text_starts_with(name, "cyg_profile_func_") &&
        image_symbol_value(image, "nios_gprof_mask", &unused))
        return FUNCTION_PROFILER |
               (strcmp(name, "cyg_profile_func_enter") == 0 ? FUNCTION_HOOK : 0);
    if (*name != 'm' && *name != 'g' && *name != 'n' && *name != 'f')
        return 0;
    /* Sending stack samples is the work of whichever task does it. */
    if (text_starts_with(name, "nios_gprof_"))
        return strstr(name, "_stacks_") || strstr(name, "_rtt_") || strstr(name, "_semihosting_")
                   ? 0
                   : FUNCTION_PROFILER;
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        if (name[1] == hooks[i][1] && strcmp(name, hooks[i]) == 0)
            return FUNCTION_HOOK | FUNCTION_PROFILER;
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (name[1] == helpers[i][1] && text_starts_with(name, helpers[i]) &&
            image_plain_length(name) == strlen(helpers[i]))
            return FUNCTION_PROFILER;
    return 0;
}

size_t symbol_stem_length(const struct symbol *symbol)
{
    return symbol->is_cold ? symbol_cold_owner_length(symbol->name) : strlen(symbol->name);
}

void symbol_read_name(const struct image *image, struct symbol *symbol)
{
    symbol->is_cold = symbol->kind == SYMBOL_FUNCTION && symbol->binding == BINDING_LOCAL &&
                      symbol_cold_owner_length(symbol->name) > 0;
    symbol->stem_hash = hash_bytes(symbol->name, symbol_stem_length(symbol));
    symbol->flags |= profiler_flags(image, symbol);
}
