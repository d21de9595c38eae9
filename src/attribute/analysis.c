#include "src/attribute/stages.h"

void analysis_init(struct analysis *analysis, const struct image *image, struct call_index *calls,
                   const struct recording *recording, const struct analysis_options *options)
{
    *analysis = (struct analysis){.image = image, .recording = recording, .calls = calls};
    /* Calls come first, because they show which of the functions in a shared bin can have run. */
    arcs_from_recording(image, calls, recording,
                        (struct arc_options){options->static_arcs, options->as_recorded},
                        &analysis->arcs, options->keep_addresses ? &analysis->sites : NULL);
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
