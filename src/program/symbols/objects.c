/* Variables and constants. */
#include "src/program/state.h"

#include "nios-gprof/base/sort.h"

static struct data_object object_of(const struct image *image, const struct symbol *symbol)
{
    const char *file =
        symbol->file == NO_INDEX ? NULL : image->state->symbol_files.items[symbol->file];
    return (struct data_object){symbol->address, symbol->size, symbol->name, file};
}

static void list_objects(const struct image *image)
{
    struct image_state *state = image->state;
    ARRAY_RESERVE(&state->objects, 1);
    for (size_t i = 0; i < state->symbols.count; i++) {
        const struct symbol *symbol = &state->symbols.items[i];
        const struct section *section =
            symbol->is_data && symbol->size > 0 ? image_section_at(image, symbol->address) : NULL;
        if (!section)
            continue;
        struct data_object object = object_of(image, symbol);
        object.size = MIN(object.size, section->address + section->size - object.address);
        *ARRAY_PUSH(&state->objects) = object;
    }
    struct data_object *objects = state->objects.items, *last = NULL;
    SORT_BY(objects, state->objects.count, address);
    size_t kept = 0;
    for (size_t i = 0; i < state->objects.count; i++) {
        if (!last || objects[i].address - last->address >= last->size)
            *(last = &objects[kept++]) = objects[i];
        else if (objects[i].address == last->address && objects[i].size > last->size)
            *last = objects[i];
    }
    state->objects.count = kept;
}

const struct data_object *image_objects(const struct image *image, size_t *count)
{
    if (!image->state->objects.items)
        list_objects(image);
    *count = image->state->objects.count;
    return image->state->objects.items;
}

const struct data_object *image_object_at(const struct image *image, uint64_t address)
{
    size_t count;
    const struct data_object *objects = image_objects(image, &count);
    size_t after = LOWER_BOUND(objects, count, address, address + 1);
    const struct data_object *object = after ? &objects[after - 1] : NULL;
    return object && address - object->address < object->size ? object : NULL;
}

bool image_object_named(const struct image *image, const char *name, struct data_object *object)
{
    const struct symbols *symbols = &image->state->symbols;
    size_t length = strlen(name);
    bool found = false;
    for (size_t i = 0; i < symbols->count; i++) {
        const struct symbol *symbol = &symbols->items[i];
        if (symbol->kind == SYMBOL_IMPORT || strncmp(symbol->name, name, length) != 0)
            continue;
        bool exact = symbol->name[length] == '\0';
        if (exact || (!found && symbol->is_data && symbol->name[length] == '.')) {
            *object = object_of(image, symbol);
            found = true;
        }
        if (exact)
            break;
    }
    return found;
}
