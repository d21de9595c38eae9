#include "src/program/depth/libraries.h"

#include "nios-gprof/base/text.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The pointer calls of `callers` reach only `targets` and what the `lists` hold, provided that the
   image has none of `unless`. All but the lists are shell patterns. */
static const struct library_rule {
    const char *const *callers, *const *targets, *const *lists, *const *unless;
} rules[] = {
    {NAMES("__libc_init_array", "__do_global_ctors*", "_do_ctors"),
     .lists = NAMES(".preinit_array", ".init_array", ".ctors")},
    {NAMES("__libc_fini_array", "__do_global_dtors*", "_do_dtors"),
     .lists = NAMES(".fini_array", ".dtors")},
    {NAMES("__TI_auto_init*"), NAMES("__TI_decompress_*", "__TI_zero_init*"),
     .lists = NAMES(".init_array", ".pinit")},
    {NAMES("__iar_data_init3"), .targets = NAMES("__iar_zero_init*", "__iar_copy_init*",
                                                 "__iar_packbits_init*", "__iar_lz77_init*")},
    {NAMES("__scatterload", "__scatterload_rt2*", "__scatterload_null"),
     .targets = NAMES("__scatterload_copy", "__scatterload_zeroinit", "__decompress*")},
    /* newlib */
    {NAMES("_printf_common", "_printf_i", "_printf_float"),
     .targets = NAMES("__ssputs_r", "__sfputs_r")},
    {NAMES("__sflush_r", "__sfvwrite_r", "__srefill_r", "_fclose_r", "_fseeko_r", "_ftello_r"),
     NAMES("__sread", "__seofread", "__swrite", "__sseek", "__sclose"),
     .unless = NAMES("_funopen_r", "_fopencookie_r", "_fmemopen_r", "*open_memstream_r")},
};

static bool has_function(const struct image *image, const char *const *patterns)
{
    for (uint32_t i = 0; patterns && i < image->unknown; i++)
        if (symbol_fits(patterns, image->functions[i].symbol))
            return true;
    return false;
}

/* Many linker scripts put the lists inside another section, and mark them with symbols. */
static bool find_list(const struct image *image, const char *name, uint64_t *start, uint64_t *end)
{
    for (size_t i = 0; i < image->section_count; i++)
        if (strcmp(image->sections[i].name, name) == 0) {
            *start = image->sections[i].address;
            *end = *start + image->sections[i].size;
            return true;
        }
    bool is_old = strstr(name, "tors");
    const char *old_name = name[1] == 'c' ? "CTOR" : "DTOR";
    char *first =
        is_old ? text_format("__%s_LIST__", old_name) : text_format("__%s_start", name + 1);
    char *last = is_old ? text_format("__%s_END__", old_name) : text_format("__%s_end", name + 1);
    bool found = image_symbol_value(image, first, start) && image_symbol_value(image, last, end) &&
                 *start <= *end;
    free(first);
    free(last);
    return found;
}

static bool add_targets(struct call_graph *graph, const struct pointer_call *call,
                        const struct library_rule *rule)
{
    const struct image *image = graph->image;
    bool found = false, is_whole = true;
    for (uint32_t i = 0; rule->targets && i < image->unknown; i++)
        if (symbol_fits(rule->targets, image->functions[i].symbol)) {
            found = true;
            is_whole &= call_graph_add_target(graph, call, i);
        }
    uint64_t start, end;
    for (const char *const *list = rule->lists; list && *list; list++)
        if (find_list(image, *list, &start, &end)) {
            found = true;
            is_whole &= call_graph_add_stored_targets(graph, call, start, end);
        }
    return found && is_whole && !has_function(image, rule->unless);
}

/* newlib's sprintf shares its code with asprintf, which alone makes the string grow. */
static void drop_string_growth(struct call_graph *graph)
{
    const char *const *writers =
        NAMES("__ssputs_r", "__ssprint_r", "_svfprintf_r", "_svfiprintf_r");
    const char *const *allocators = NAMES("_malloc_r", "_realloc_r", "_free_r");
    const struct function *functions = graph->image->functions;
    /* Wide strings are converted in a buffer from the heap. */
    if (has_function(graph->image, NAMES("*asprintf*", "*asiprintf*", "*asnprintf*", "*asniprintf*",
                                         "_wcrtomb_r")))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct call_edge edge = graph->edges.items[i];
        if (!symbol_fits(allocators, functions[edge.callee].symbol) ||
            !symbol_fits(writers, functions[edge.caller].symbol))
            graph->edges.items[kept++] = edge;
    }
    graph->edges.count = kept;
}

void add_library_calls(struct call_graph *graph, bool *is_explained)
{
    /* Each call costs a pass over the functions, and real libraries have a few dozen. */
    enum { MAX_CALLS = 256 };
    drop_string_growth(graph);
    size_t before = graph->edges.count, calls = 0;
    for (size_t i = 0; i < graph->pointer_calls.count; i++) {
        struct pointer_call *call = &graph->pointer_calls.items[i];
        for (size_t j = 0; j < COUNT_OF(rules); j++)
            if (symbol_fits(rules[j].callers, graph->image->functions[call->caller].symbol) &&
                ++calls <= MAX_CALLS)
                call->is_settled = add_targets(graph, call, &rules[j]);
    }
    for (size_t i = before; i < graph->edges.count; i++)
        is_explained[graph->edges.items[i].callee] = true;
    call_graph_index(graph);
}
