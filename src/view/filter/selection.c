/* Combining symspecs into filters. An including symspec always beats an excluding one. */
#include "nios-gprof/view/selection.h"

#include "nios-gprof/base/text.h"
#include "src/view/filter/pattern.h"

struct rule {
    struct pattern subject; /* the caller, in a rule on arcs */
    struct pattern callee;
    unsigned marks;
};

struct rules {
    ARRAY(struct rule) rules;
    uint8_t *marks; /* per function, by the rules' subjects; NULL without rules */
    bool narrowed;
};

struct selection {
    struct rules filters[FILTER_COUNT];
};

static void add_rule(struct rules *filter, const struct image *image, struct rule rule)
{
    *ARRAY_PUSH(&filter->rules) = rule;
    filter->narrowed |= rule.marks & MARK_INCLUDED;
    if (!filter->marks)
        filter->marks = NEW_ZEROED(uint8_t, image->function_count);
    for (uint32_t i = 0; rule.subject.matches_all && i < image->function_count; i++)
        filter->marks[i] |= rule.marks;
    for (size_t i = 0; i < rule.subject.functions.count; i++)
        filter->marks[rule.subject.functions.items[i]] |= rule.marks;
}

/* Either side may be a path, so any slash may be the one between them. */
static bool read_arc(struct rule *rule, const struct image *image, const char *text,
                     enum search search)
{
    bool found = false;
    for (const char *slash = text; !found && (slash = strchr(slash, '/')); slash++) {
        char *caller = text_format("%.*s", (int)(slash - text), text);
        found = pattern_init(&rule->subject, image, caller, search) &&
                pattern_init(&rule->callee, image, slash + 1, search);
        if (!found)
            pattern_deinit(&rule->subject);
        free(caller);
    }
    return found;
}

/* The filter that the symspec turns out to be for, or FILTER_COUNT if it matches nothing. */
static enum filter read_rule(struct rule *rule, const struct image *image,
                             const struct symspec *symspec)
{
    bool may_be_arc = symspec->filter == FILTER_ARCS || symspec->filter == FILTER_GRAPH;
    if (symspec->filter == FILTER_TREE || symspec->filter == FILTER_CALLERS ||
        symspec->filter == FILTER_IDLE)
        return pattern_init(&rule->subject, image, symspec->text, SEARCH_INLINED) ? symspec->filter
                                                                                  : FILTER_COUNT;
    if (may_be_arc && read_arc(rule, image, symspec->text, SEARCH_QUICK))
        return FILTER_ARCS;
    if (symspec->filter != FILTER_ARCS &&
        pattern_init(&rule->subject, image, symspec->text, SEARCH_FULL))
        return symspec->filter;
    if (may_be_arc && read_arc(rule, image, symspec->text, SEARCH_FULL))
        return FILTER_ARCS;
    if (symspec->filter == FILTER_ARCS ||
        !pattern_init(&rule->subject, image, symspec->text, SEARCH_INLINED))
        return FILTER_COUNT;
    pattern_take_in_hosts(&rule->subject, image);
    return symspec->filter;
}

/* The part of a symspec that is at fault: one side, if it looks like an arc. */
static char *unmatched_part(const struct image *image, const struct symspec *symspec)
{
    const char *text = symspec->text, *slash = strchr(text, '/');
    if (!slash || (symspec->filter != FILTER_ARCS && symspec->filter != FILTER_GRAPH))
        return text_copy(text);
    char *caller = text_format("%.*s", (int)(slash - text), text);
    struct pattern pattern;
    if (pattern_init(&pattern, image, caller, SEARCH_FULL)) {
        pattern_deinit(&pattern);
        free(caller);
        return text_copy(slash + 1);
    }
    if (symspec->filter == FILTER_ARCS || !strchr(slash, '.'))
        return caller;
    free(caller);
    return text_copy(text);
}

static struct error *refuse(const struct image *image, const struct symspec *symspec)
{
    if (symspec->filter == FILTER_ARCS && !strchr(symspec->text, '/'))
        return error_with_hint(error_create("'%s' does not name an arc", symspec->text),
                               "write CALLER/CALLEE; an empty side matches any function");
    char *part = unmatched_part(image, symspec), *advice = pattern_advice(image, part);
    struct error *error = strcmp(part, symspec->text) == 0
                              ? error_create("%s: no function matches '%s'", image->path, part)
                              : error_create("%s: no function matches '%s' in '%s'", image->path,
                                             part, symspec->text);
    error = error_with_hint(error, "%s", advice);
    free(advice);
    free(part);
    return error;
}

struct error *selection_create(struct selection **selection, const struct image *image,
                               const struct symspec *symspecs, size_t count)
{
    struct selection *created = NEW_ZEROED(struct selection, 1);
    for (const struct symspec *symspec = symspecs; count-- > 0; symspec++) {
        struct rule rule = {.marks = (symspec->exclude ? MARK_EXCLUDED : MARK_INCLUDED) |
                                     (symspec->with_callees ? MARK_WITH_CALLEES : 0)};
        enum filter filter = read_rule(&rule, image, symspec);
        if (filter == FILTER_COUNT) {
            selection_destroy(created);
            return refuse(image, symspec);
        }
        add_rule(&created->filters[filter], image, rule);
    }
    *selection = created;
    return NULL;
}

void selection_destroy(struct selection *selection)
{
    for (size_t i = 0; selection && i < FILTER_COUNT; i++) {
        struct rules *filter = &selection->filters[i];
        for (size_t rule = 0; rule < filter->rules.count; rule++) {
            pattern_deinit(&filter->rules.items[rule].subject);
            pattern_deinit(&filter->rules.items[rule].callee);
        }
        free(filter->rules.items);
        free(filter->marks);
    }
    free(selection);
}

bool selection_is_narrowed(const struct selection *selection, enum filter filter)
{
    return selection->filters[filter].narrowed;
}

unsigned selection_marks(const struct selection *selection, enum filter filter, uint32_t function)
{
    const uint8_t *marks = selection->filters[filter].marks;
    return marks ? marks[function] : 0;
}

static bool passes(const struct rules *filter, unsigned marks)
{
    return marks & MARK_INCLUDED || !(filter->narrowed || marks & MARK_EXCLUDED);
}

bool selection_has(const struct selection *selection, enum filter filter, uint32_t function)
{
    return passes(&selection->filters[filter], selection_marks(selection, filter, function));
}

bool selection_has_place(const struct selection *selection, enum filter filter,
                         const struct place *place)
{
    const struct rules *rules = &selection->filters[filter];
    unsigned marks = 0;
    for (size_t i = 0; i < rules->rules.count; i++)
        if (pattern_has_place(&rules->rules.items[i].subject, place))
            marks |= rules->rules.items[i].marks;
    return passes(rules, marks);
}

bool selection_has_inlined(const struct selection *selection, enum filter filter,
                           const struct inlined_function *inlined)
{
    const struct rules *rules = &selection->filters[filter];
    unsigned marks =
        inlined->function == NO_INDEX ? 0 : selection_marks(selection, filter, inlined->function);
    for (size_t i = 0; i < rules->rules.count; i++)
        if (pattern_has_inlined(&rules->rules.items[i].subject, inlined))
            marks |= rules->rules.items[i].marks;
    return passes(rules, marks);
}

bool selection_has_arc(const struct selection *selection, uint32_t caller, uint32_t callee)
{
    const struct rules *rules = &selection->filters[FILTER_ARCS];
    unsigned marks = 0;
    for (size_t i = 0; i < rules->rules.count && rules->marks[caller]; i++) {
        const struct rule *rule = &rules->rules.items[i];
        if (pattern_has(&rule->subject, caller) && pattern_has(&rule->callee, callee))
            marks |= rule->marks;
    }
    return passes(rules, marks);
}
