#include "src/report/export/json/json_image.h"

#include "nios-gprof/program/sizes.h"

#define BYTES_FORMAT "sI sI sI sI"
#define BYTES_OF(bytes) \
    "code", json_count((bytes).code), "constants", json_count((bytes).constants), "data", \
        json_count((bytes).data), "zeroed", json_count((bytes).zeroed)

static void put_groups(struct json_writer *writer, const char *key, const struct size_group *groups,
                       size_t count)
{
    json_put_list(writer, key);
    for (size_t i = 0; i < count; i++)
        json_put_item(writer, "{ss " BYTES_FORMAT "}", "name", groups[i].name,
                      BYTES_OF(groups[i].bytes));
}

void json_put_sizes(struct json_writer *writer, const struct image *image)
{
    struct sizes sizes;
    sizes_init(&sizes, image);
    json_put_member(writer, "size", "{" BYTES_FORMAT "}", BYTES_OF(sizes.total));
    put_groups(writer, "size_sections", sizes.sections.items, sizes.sections.count);
    put_groups(writer, "size_files", sizes.files.items, sizes.files.count);
    json_put_list(writer, "size_symbols");
    for (size_t i = 0; i < sizes.symbols.count; i++) {
        const struct size_symbol *symbol = &sizes.symbols.items[i];
        struct json_address address = json_address(symbol->address);
        /* clang-format off */
        json_put_item(writer, "{ss ss ss ss ss " BYTES_FORMAT "}",
                      "name", symbol->name,
                      "kind", size_kind_name(symbol->kind),
                      "address", address.text,
                      "file", sizes.files.items[symbol->file].name,
                      "section", sizes.sections.items[symbol->section].name,
                      BYTES_OF(symbol->bytes));
        /* clang-format on */
    }
    sizes_deinit(&sizes);
}
