/* The results of --size and --stack-usage. */
#include "nios-gprof/program/sizes.h"
#include "nios-gprof/view/names.h"
#include "src/report/page/page.h"

enum { MOST_SYMBOLS = 20000 };

static void put_size(struct page *page, const char *name, const struct byte_counts *bytes,
                     uint32_t function)
{
    json_put_item(&page->writer, "[s I I i]", name, json_count(bytes_in_flash(bytes)),
                  json_count(bytes_in_ram(bytes)), page_number_of(page, function));
}

void page_put_sizes(struct page *page)
{
    struct sizes sizes;
    sizes_init(&sizes, page->table.image);
    json_put_member(&page->writer, "size", "[I I]", json_count(bytes_in_flash(&sizes.total)),
                    json_count(bytes_in_ram(&sizes.total)));
    json_put_list(&page->writer, "sections");
    for (size_t i = 0; i < sizes.sections.count; i++)
        put_size(page, sizes.sections.items[i].name, &sizes.sections.items[i].bytes, NO_INDEX);
    json_put_list(&page->writer, "files");
    for (size_t i = 0; i < sizes.files.count; i++)
        put_size(page, sizes.files.items[i].name, &sizes.files.items[i].bytes, NO_INDEX);

    size_t count = MIN(sizes.symbols.count, MOST_SYMBOLS);
    const char **full = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++)
        full[i] = sizes.symbols.items[i].name;
    char **names = short_names_create(full, count);
    json_put_list(&page->writer, "symbols");
    for (size_t i = 0; i < count; i++)
        put_size(page, names[i], &sizes.symbols.items[i].bytes, sizes.symbols.items[i].function);
    short_names_destroy(names);
    free(full);
    sizes_deinit(&sizes);
}

struct json_t *page_stack_record(const struct page *page, uint32_t function)
{
    if (!page->stack_usage || page->table.image->functions[function].extent == NO_INDEX)
        return NULL;
    const struct function_depth *depth = &page->stack_usage->functions[function];
    return json_value("[I I b i]", json_count(depth->frame_bytes), json_count(depth->stack_bytes),
                      depth->bounded, page_number_of(page, depth->callee));
}

void page_put_stack_usage(struct page *page)
{
    const struct stack_usage *usage = page->stack_usage;
    json_put_list(&page->writer, "roots");
    for (size_t i = 0; i < usage->roots.count; i++) {
        const struct stack_root *root = &usage->roots.items[i];
        json_put_item(&page->writer, "[i s I b I]", page_number_of(page, root->function),
                      root_kind_name(root->kind), json_count(root->with_all_interrupts.bytes),
                      root->with_all_interrupts.bounded, json_count(root->reserved_bytes));
    }
    json_put_list(&page->writer, "gaps");
    for (size_t i = 0; i < usage->gaps.count; i++) {
        const struct stack_gap *gap = &usage->gaps.items[i];
        struct json_address address = json_address(gap->address);
        json_put_item(&page->writer, "[i s s]", page_number_of(page, gap->function),
                      gap_kind_name(gap->kind), address.text);
    }
}
