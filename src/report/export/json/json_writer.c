#include "src/report/export/json/json_writer.h"

#include "nios-gprof/base/text.h"

#include <assert.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

static int put_plain(const char *text, size_t size, void *output)
{
    put_bytes(output, text, size);
    return 0;
}

/* Without a '<', nothing can end the script element or open a comment in it. */
static int put_without_tags(const char *text, size_t size, void *output)
{
    const char *end = text + size;
    for (const char *tag; (tag = memchr(text, '<', end - text)); text = tag + 1) {
        put_bytes(output, text, tag - text);
        put_string(output, "\\u003c");
    }
    put_bytes(output, text, end - text);
    return 0;
}

static void put_value(const struct json_writer *writer, const json_t *value)
{
    if (writer->in_script)
        json_dump_callback(value, put_without_tags, writer->output,
                           JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(7));
    else
        json_dump_callback(value, put_plain, writer->output,
                           JSON_ENCODE_ANY | JSON_REAL_PRECISION(14));
}

static void put_packed(const struct json_writer *writer, const char *format, va_list arguments)
{
    json_t *value = json_vpack_ex(NULL, 0, format, arguments);
    assert(value);
    put_value(writer, value);
    json_decref(value);
}

json_t *json_value(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *value = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    return value;
}

void json_append(json_t *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(list, json_vpack_ex(NULL, 0, format, arguments));
    va_end(arguments);
}

static void end_list(struct json_writer *writer)
{
    if (writer->in_list)
        put_string(writer->output, writer->has_items ? "\n  ]" : "]");
    writer->in_list = writer->has_items = false;
}

static void put_key(struct json_writer *writer, const char *key)
{
    end_list(writer);
    put_format(writer->output, "%c\n  \"%s\": ", writer->has_members ? ',' : '{', key);
    writer->has_members = true;
}

void json_put_member(struct json_writer *writer, const char *key, const char *format, ...)
{
    put_key(writer, key);
    va_list arguments;
    va_start(arguments, format);
    put_packed(writer, format, arguments);
    va_end(arguments);
}

void json_put_list(struct json_writer *writer, const char *key)
{
    put_key(writer, key);
    put_char(writer->output, '[');
    writer->in_list = true;
}

static void start_item(struct json_writer *writer)
{
    if (writer->has_items)
        put_char(writer->output, ',');
    if (!writer->in_script)
        put_string(writer->output, "\n    ");
    writer->has_items = true;
}

void json_put_record(struct json_writer *writer, const json_t *record)
{
    start_item(writer);
    put_value(writer, record);
}

void json_put_item(struct json_writer *writer, const char *format, ...)
{
    start_item(writer);
    va_list arguments;
    va_start(arguments, format);
    put_packed(writer, format, arguments);
    va_end(arguments);
}

void json_put_notices(struct json_writer *writer, const struct notices *notices)
{
    json_put_list(writer, "notices");
    for (size_t i = 0; i < notices->count; i++) {
        char *notice = text_printable(notices->items[i]);
        json_put_item(writer, "s", notice);
        free(notice);
    }
}

void json_put_end(struct json_writer *writer)
{
    end_list(writer);
    put_string(writer->output, "\n}\n");
}

static int compare_to_alias(const void *function, const void *alias)
{
    return COMPARE(*(const uint32_t *)function, ((const struct alias *)alias)->function);
}

json_t *json_aliases(const struct image *image, uint32_t function)
{
    if (image->alias_count == 0)
        return NULL;
    const struct alias *alias =
        bsearch(&function, image->aliases, image->alias_count, sizeof *alias, compare_to_alias);
    if (!alias)
        return NULL;
    while (alias > image->aliases && alias[-1].function == function)
        alias--;
    json_t *list = json_array();
    for (; alias < image->aliases + image->alias_count && alias->function == function; alias++) {
        char *name = image_alias_name(image, alias);
        json_array_append_new(list, json_string(name));
        free(name);
    }
    return list;
}

struct json_address json_address(uint64_t address)
{
    struct json_address result;
    (void)snprintf(result.text, sizeof result.text, "0x%" PRIx64, address);
    return result;
}
