#include "src/program/symbols/names.h"

#include "src/program/object_file.h"
#include "src/program/symbols/symbols.h"

#include "nios-gprof/base/libiberty.h"
#include "nios-gprof/base/text.h"

static struct error *unknown_style(const char *style)
{
    char *known = text_copy(libiberty_demanglers[0].demangling_style_name);
    for (const struct demangler_engine *engine = libiberty_demanglers + 1;
         engine->demangling_style_name; engine++) {
        char *longer = text_format("%s, %s", known, engine->demangling_style_name);
        free(known);
        known = longer;
    }
    struct error *error = error_with_hint(error_create("unknown demangling style '%s'", style),
                                          "the styles are %s", known);
    free(known);
    return error;
}

struct error *names_init(struct image *image, const struct image_options *options)
{
    enum demangling_styles style = auto_demangling;
    if (options->demangle_style)
        style = cplus_demangle_name_to_style(options->demangle_style);
    if (style == unknown_demangling)
        return unknown_style(options->demangle_style);
    image->state->demangle = !options->no_demangle && style != no_demangling;
    image->state->demangle_style = style;
    image->state->names = NEW_ZEROED(const char *, image->function_count);
    return NULL;
}

void names_deinit(struct image *image)
{
    for (size_t i = 0; i < image->state->owned_names.count; i++)
        free(image->state->owned_names.items[i]);
    free(image->state->owned_names.items);
    free(image->state->names);
}

/* NULL if the symbol is printed as it is. */
static char *spell(const struct image *image, const char *symbol)
{
    char *demangled = image->state->demangle ? object_file_demangle(image, symbol) : NULL;
    const char *name = demangled ? demangled : symbol;
    if (text_is_printable(name))
        return demangled;
    char *printable = text_printable(name);
    free(demangled);
    return printable;
}

const char *image_name(const struct image *image, uint32_t function)
{
    const char **name = &image->state->names[function];
    if (!*name) {
        char *spelled = spell(image, image->functions[function].symbol);
        *name = spelled ? symbols_keep_name(image, spelled) : image->functions[function].symbol;
    }
    return *name;
}

char *image_symbol_name(const struct image *image, const char *symbol)
{
    char *spelled = spell(image, symbol);
    return spelled ? spelled : text_copy(symbol);
}

char *image_alias_name(const struct image *image, const struct alias *alias)
{
    return image_symbol_name(image, alias->symbol);
}
