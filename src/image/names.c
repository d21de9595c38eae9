/* Names as they are printed, made on first use. */
#include "state.h"

#include "nios-gprof/text.h"

#include <libiberty/demangle.h>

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

static const char *make_name(const struct image *image, const struct function *function)
{
    struct image_state *state = image->state;
    bool demangle = state->demangle && !(function->flags & FUNCTION_PSEUDO);
    char *owned = demangle ? object_file_demangle(image, function->symbol) : NULL;
    if (!text_is_printable(owned ? owned : function->symbol)) {
        char *raw = owned;
        owned = text_printable(raw ? raw : function->symbol);
        free(raw);
    }
    if (!owned)
        return function->symbol;
    *ARRAY_PUSH(&state->owned_names) = owned;
    return owned;
}

const char *image_name(const struct image *image, uint32_t function)
{
    const char **name = &image->state->names[function];
    if (!*name)
        *name = make_name(image, &image->functions[function]);
    return *name;
}
