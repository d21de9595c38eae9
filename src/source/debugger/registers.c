/* Also the adapter for expat, since a server describes its registers in XML. */
#include "src/source/debugger/registers.h"

#include "nios-gprof/base/bytes.h"
#include "nios-gprof/base/sort.h"
#include "nios-gprof/base/text.h"

#include <expat.h>
#include <inttypes.h>
#include <strings.h>

enum {
    MOST_DOCUMENTS = 32,
    MOST_DOCUMENT_BYTES = 1 << 20,
    MOST_NAME_BYTES = 64,
    PIECE_BYTES = 512
};

struct described_register {
    struct remote_register place;
    char *name;
};

struct description {
    struct remote *remote;
    ARRAY(struct described_register) registers;
    uint32_t next_number;
    unsigned documents;
};

static const char *attribute(const char **attributes, const char *name)
{
    while (*attributes && strcmp(*attributes, name) != 0)
        attributes += 2;
    return *attributes ? attributes[1] : NULL;
}

static void read_document(struct description *description, const char *name);

static void take_element(void *context, const char *element, const char **attributes)
{
    struct description *description = context;
    const char *included = attribute(attributes, "href"), *name = attribute(attributes, "name");
    const char *number = attribute(attributes, "regnum"), *bits = attribute(attributes, "bitsize");
    if (strcmp(element, "xi:include") == 0 && included)
        read_document(description, included);
    if (strcmp(element, "reg") != 0 || !name || !bits)
        return;
    if (number)
        description->next_number = (uint32_t)strtoul(number, NULL, 0);
    *ARRAY_PUSH(&description->registers) = (struct described_register){
        {description->next_number++, .bytes = (uint16_t)(strtoul(bits, NULL, 0) / 8)},
        text_copy(name)};
}

/* The whole text is fetched first, since parsing it sends further requests. */
static void read_document(struct description *description, const char *name)
{
    if (++description->documents > MOST_DOCUMENTS || strlen(name) > MOST_NAME_BYTES ||
        strpbrk(name, "$#*}"))
        return;
    ARRAY(char) text = {0};
    for (bool has_more = true; has_more && text.count < MOST_DOCUMENT_BYTES;) {
        connection_send(&description->remote->connection, "qXfer:features:read:%s:%zx,%x", name,
                        text.count, PIECE_BYTES);
        const char *reply = remote_reply(description->remote);
        has_more = reply[0] == 'm' && reply[1];
        for (size_t i = 1; (reply[0] == 'm' || reply[0] == 'l') && reply[i]; i++)
            *ARRAY_PUSH(&text) = reply[i];
    }
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, description);
    XML_SetStartElementHandler(parser, take_element);
    XML_Parse(parser, text.items, (int)text.count, XML_TRUE);
    XML_ParserFree(parser);
    free(text.items);
}

/* `names` has other names after slashes, and ends at a space. */
static struct remote_register find(const struct description *description, const char *names)
{
    for (const char *name = names; name && *name && *name != ' '; name += *name == '/') {
        size_t length = strcspn(name, "/ ");
        for (size_t i = 0; i < description->registers.count; i++) {
            const struct described_register *described = &description->registers.items[i];
            if (strncasecmp(described->name, name, length) == 0 && !described->name[length])
                return described->place;
        }
        name += length;
    }
    return (struct remote_register){0};
}

static void lay_out_as_usual(struct register_layout *layout, const struct register_map *map)
{
    for (unsigned i = 0; i < map->count; i++) {
        unsigned number = map->gdb_numbers ? map->gdb_numbers[i] : i;
        layout->general[i] = (struct remote_register){number, number * map->bytes, map->bytes};
    }
    layout->pc =
        (struct remote_register){map->gdb_pc_number, map->gdb_pc_number * map->bytes, map->bytes};
    if (map->gdb_sp_bytes) {
        struct remote_register *sp = &layout->general[map->stack_pointer];
        sp->bytes = map->gdb_sp_bytes;
        layout->pc.offset = sp->offset + sp->bytes;
        layout->pc.bytes = map->gdb_pc_bytes;
    }
}

static void lay_out_as_described(struct register_layout *layout, struct description *description,
                                 const struct register_map *map,
                                 const struct exception_model *exceptions)
{
    struct described_register *registers = description->registers.items;
    SORT_BY(registers, description->registers.count, place.number);
    for (size_t i = 1; i < description->registers.count; i++)
        registers[i].place.offset = registers[i - 1].place.offset + registers[i - 1].place.bytes;
    const char *names = map->names;
    for (unsigned i = 0; i < map->count; i++) {
        layout->general[i] = find(description, names);
        names += strcspn(names, " ");
        names += *names == ' ';
    }
    layout->pc = find(description, map->pc_name);
    if (!exceptions)
        return;
    layout->status = find(description, exceptions->status_name);
    layout->cause = find(description, exceptions->cause_name);
    layout->resume = find(description, exceptions->resume_name);
    layout->task_stack = find(description, exceptions->task_stack_pointer_name);
}

void register_layout_read(struct register_layout *layout, struct remote *remote,
                          const struct image *image)
{
    const struct register_map *map = image->isa->registers(&image->target);
    struct description description = {.remote = remote};
    *layout = (struct register_layout){0};
    if (remote->describes_registers && !map->gdb_sp_bytes)
        read_document(&description, "target.xml");
    if (description.registers.count == 0)
        lay_out_as_usual(layout, map);
    else
        lay_out_as_described(layout, &description, map, image->isa->exceptions);
    for (size_t i = 0; i < description.registers.count; i++)
        free(description.registers.items[i].name);
    free(description.registers.items);

    if (!layout->pc.bytes || !layout->general[map->stack_pointer].bytes ||
        (map->link < map->count && !layout->general[map->link].bytes))
        connection_fail(&remote->connection, "name the image of the firmware that is on the board",
                        "the target's registers are not those of %s, which %s is built for",
                        image->isa->description, image->path);
}

/* False where the server sent `xx`, or too little. */
static bool decode(const char *digits, size_t length, struct remote_register place, bool big_endian,
                   uint64_t *value)
{
    uint8_t bytes[sizeof *value];
    if (place.bytes == 0 || place.bytes > sizeof bytes ||
        2 * ((uint64_t)place.offset + place.bytes) > length ||
        hex_decode(digits + 2 * (size_t)place.offset, bytes, place.bytes) < place.bytes)
        return false;
    *value = load_uint(bytes, place.bytes, big_endian);
    return true;
}

bool register_read(struct remote_register place, struct remote *remote, const struct image *image,
                   uint64_t *value)
{
    if (place.bytes == 0)
        return false;
    connection_send(&remote->connection, "p%" PRIx32, place.number);
    const char *reply = remote_reply(remote);
    place.offset = 0;
    return decode(reply, strlen(reply), place, image->target.big_endian, value);
}

bool registers_read(const struct register_layout *layout, struct remote *remote,
                    const struct image *image, struct core_state *core)
{
    connection_send(&remote->connection, "g");
    const char *reply = remote_reply(remote);
    size_t length = strlen(reply);
    bool big_endian = image->target.big_endian;
    uint64_t value;
    *core = (struct core_state){0};
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        if (decode(reply, length, layout->general[i], big_endian, &value))
            core_state_set(core, i, value);
    const struct register_map *map = image->isa->registers(&image->target);
    core->registers[map->stack_pointer] += map->stack_offset;
    bool has_pc = decode(reply, length, layout->pc, big_endian, &core->pc);
    if (decode(reply, length, layout->status, big_endian, &value) ||
        register_read(layout->status, remote, image, &value))
        core->exception = value & image->isa->exceptions->number_mask;
    if (has_pc || register_read(layout->pc, remote, image, &core->pc))
        return true;
    connection_fail(&remote->connection, "check the probe's cable and the board's power",
                    "the server could not read the registers");
    return false;
}
