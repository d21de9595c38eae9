#include "nios-gprof/program/hooks.h"

bool image_has_hook(const struct image *image)
{
    for (uint32_t i = 0; i < image->function_count; i++)
        if (image->functions[i].flags & FUNCTION_HOOK)
            return true;
    return false;
}

bool function_calls_hook(const struct image *image, struct call_index *calls, uint32_t function)
{
    uint32_t extent = image->functions[function].extent;
    if (extent == NO_INDEX)
        return false;
    struct static_calls made = call_index_of_extent(calls, extent);
    for (size_t i = 0; i < made.count; i++)
        if (call_is_to_hook(image, &made.items[i]))
            return true;
    return false;
}
