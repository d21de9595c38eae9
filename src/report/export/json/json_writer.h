/* JSON, written a value at a time so that memory does not grow with the profile. */
#ifndef NIOS_GPROF_JSON_WRITER_H
#define NIOS_GPROF_JSON_WRITER_H

#include "nios-gprof/base/output.h"
#include "nios-gprof/program/image.h"

struct json_t;

/* Starts zeroed but for `output` and `in_script`, and writes one object. */
struct json_writer {
    struct output *output;
    bool in_script; /* compact, with fewer digits, and safe inside an HTML <script> */
    bool has_members, in_list, has_items;
};

/* A format is as for Jansson's json_pack, with json_count() for each I. Strings must be UTF-8. */
void json_put_member(struct json_writer *writer, const char *key, const char *format, ...);
/* Begins a member that is a list of the items that follow. */
void json_put_list(struct json_writer *writer, const char *key);
void json_put_item(struct json_writer *writer, const char *format, ...);
/* An item that the caller has built, and may change and write again. */
void json_put_record(struct json_writer *writer, const struct json_t *record);
void json_put_notices(struct json_writer *writer, const struct notices *notices);
void json_put_end(struct json_writer *writer);

/* A value for an o in a format, and one more item for such a value that is a list. */
struct json_t *json_value(const char *format, ...);
void json_append(struct json_t *list, const char *format, ...);

/* A function's other names, for an o in a format; NULL if it has none. */
struct json_t *json_aliases(const struct image *image, uint32_t function);

static inline long long json_count(uint64_t count)
{
    return count < INT64_MAX ? (long long)count : INT64_MAX;
}

/* An address is a string, since many readers of JSON have only 53 bits for a number. */
struct json_address {
    char text[sizeof "0x" + 16];
};
struct json_address json_address(uint64_t address);

#endif
