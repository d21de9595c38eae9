#include "src/attribute/stages.h"

void analysis_init(struct analysis *analysis, const struct image *image, struct call_index *calls,
                   const struct recording *recording, const struct analysis_options *options)
{
    *analysis = (struct analysis){.image = image, .recording = recording, .calls = calls};
    /* Calls come first, because they show which of the functions in a shared bin can have run. */
    attribute_arcs(analysis, options);
    attribute_samples(analysis, options);
}

void analysis_deinit(struct analysis *analysis)
{
    free(analysis->samples);
    free(analysis->time);
    free(analysis->arcs.items);
    free(analysis->sites.items);
    free(analysis->spans.items);
    *analysis = (struct analysis){0};
}

const char *arc_kind_name(const struct arc *arc)
{
    static const char *const names[] = {
        [ARC_CALL] = "call", [ARC_TAIL] = "tail", [ARC_INDIRECT] = "indirect"};
    return names[arc->kind];
}

const char *arc_origin_name(const struct arc *arc)
{
    static const char *const names[] = {
        [ORIGIN_PROFILE] = "profile", [ORIGIN_INFERRED] = "inferred", [ORIGIN_STATIC] = "static"};
    return names[arc->origin];
}
