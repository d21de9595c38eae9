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

/* A path through recursion may come round again, and stops where it does. */
static struct json_t *worst_path(const struct image *image, const struct stack_usage *usage,
                                 uint32_t function, uint32_t *last_seen, uint32_t mark)
{
    struct json_t *path = json_value("[]");
    for (; function != NO_INDEX && last_seen[function] != mark;
         function = usage->functions[function].callee) {
        const struct function_depth *depth = &usage->functions[function];
        last_seen[function] = mark;
        json_append(
            path, "{ss sI}", "name", image_name(image, function), "bytes",
            json_count(depth->callee == NO_INDEX ? depth->stack_bytes : depth->bytes_at_call));
    }
    return path;
}

/* NULL for a root that has no such figure. */
static struct json_t *with_interrupts(const struct stack_root *root, struct stack_figure figure)
{
    return root->kind == ROOT_ENTRY || root->kind == ROOT_TASK
               ? json_value("{sI sb}", "bytes", json_count(figure.bytes), "bounded", figure.bounded)
               : NULL;
}

void json_put_stack_usage(struct json_writer *writer, const struct image *image,
                          const struct stack_usage *usage)
{
    json_put_member(writer, "exception_bytes", "I", json_count(usage->exception_bytes));
    json_put_list(writer, "stack_roots");
    uint32_t *last_seen = NEW_ZEROED(uint32_t, image->function_count);
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        const struct function_depth *depth = &usage->functions[root->function];
        struct json_address address = json_address(image->functions[root->function].address);
        struct json_t *reserved =
            root->reserved_bytes ? json_value("I", json_count(root->reserved_bytes)) : NULL;
        struct json_t *path = root->kind == ROOT_CALLBACK
                                  ? NULL
                                  : worst_path(image, usage, root->function, last_seen, i + 1);
        /* clang-format off */
        json_put_item(writer, "{ss ss ss sI sb so* so* so* so*}",
                      "name", image_name(image, root->function),
                      "address", address.text,
                      "kind", root_kind_name(root->kind),
                      "stack_bytes", json_count(depth->stack_bytes),
                      "stack_bounded", depth->bounded,
                      "with_one_interrupt", with_interrupts(root, root->with_one_interrupt),
                      "with_all_interrupts", with_interrupts(root, root->with_all_interrupts),
                      "reserved_bytes", reserved,
                      "path", path);
        /* clang-format on */
    }
    free(last_seen);
    json_put_list(writer, "stack_gaps");
    for (size_t i = 0; i < usage->gaps.count; i++) {
        const struct stack_gap *gap = &usage->gaps.items[i];
        struct json_address address = json_address(gap->address);
        json_put_item(writer, "{ss ss ss ss*}", "function", image_name(image, gap->function),
                      "address", address.text, "reason", gap_kind_name(gap->kind), "callee",
                      gap->callee == NO_INDEX ? NULL : image_name(image, gap->callee));
    }
}
