/* The adapter for libdw's call frame information. */
#include "src/program/dwarf/cfi.h"

#include "nios-gprof/base/bytes.h"
#include "src/program/dwarf/handles.h"

#include <dwarf.h>

struct cfi_table {
    Elf *elf;
    Dwarf_CFI *handle;
};

struct cfi {
    const struct register_map *registers;
    struct cfi_table debug_frame, eh_frame;
};

static Elf_Data *debug_frame_bytes(Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, ".debug_frame") == 0)
            return elf_getdata(section, NULL);
    }
    return NULL;
}

/* --gc-sections leaves the entries of discarded functions at address 0, where they would hide those
   of real code. This empties them in our private copy. */
static void hide_discarded_code(Elf *elf, size_t address_bytes)
{
    Elf_Data *data = debug_frame_bytes(elf);
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0; data && data->d_buf &&
                               dwarf_next_cfi(identity, data, false, offset, &offset, &entry) == 0;)
        if (!dwarf_cfi_cie_p(&entry) &&
            entry.fde.end - entry.fde.start >= (ptrdiff_t)(2 * address_bytes) &&
            load_uint(entry.fde.start, address_bytes, false) == 0)
            memset((uint8_t *)entry.fde.start + address_bytes, 0, address_bytes);
}

struct cfi *cfi_create(const struct image *image)
{
    struct cfi *cfi = NEW_ZEROED(struct cfi, 1);
    Elf *elf = image_elf(image);
    if (!elf || !image->isa || !image->isa->registers)
        return cfi;
    cfi->registers = image->isa->registers(&image->target);
    cfi->eh_frame = (struct cfi_table){elf, dwarf_getcfi_elf(elf)};
    Dwarf *dwarf = image_dwarf(image);
    if (dwarf) {
        cfi->debug_frame = (struct cfi_table){dwarf_getelf(dwarf), dwarf_getcfi(dwarf)};
        hide_discarded_code(cfi->debug_frame.elf, gelf_fsize(elf, ELF_T_ADDR, 1, EV_CURRENT));
    }
    return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
    if (cfi && cfi->eh_frame.handle)
        dwarf_cfi_end(cfi->eh_frame.handle);
    free(cfi);
}

/* libdw fails on a machine for which it has no default rules. We use none of those, so it is shown
   a machine that it knows. All such machines that we have a scanner for have 32-bit files. */
static Dwarf_Frame *find_frame(const struct cfi_table *table, uint64_t address)
{
    Dwarf_Frame *frame;
    if (!table->handle)
        return NULL;
    Elf32_Ehdr *header = elf32_getehdr(table->elf);
    Elf32_Half machine = header ? header->e_machine : EM_NONE;
    if (header)
        header->e_machine = EM_RISCV;
    int failure = dwarf_cfi_addrframe(table->handle, address, &frame);
    if (header)
        header->e_machine = machine;
    return failure ? NULL : frame;
}

static unsigned dwarf_number(const struct register_map *map, unsigned number)
{
    return map->dwarf_numbers ? map->dwarf_numbers[number] : number;
}

static struct location in_register(const struct register_map *map, Dwarf_Word dwarf, int32_t addend)
{
    for (uint8_t number = 0; number < map->count; number++)
        if (dwarf_number(map, number) == dwarf)
            return (struct location){LOCATION_REGISTER, number, .addend = addend};
    return (struct location){LOCATION_UNKNOWN};
}

/* Only the plain rules, which are all that compilers write for ordinary frames. */
static struct location saved_at(const struct register_map *map, Dwarf_Frame *frame,
                                struct location cfa, unsigned column)
{
    Dwarf_Op storage[3], *steps;
    size_t count;
    if (dwarf_frame_register(frame, (int)column, storage, &steps, &count) != 0)
        return (struct location){LOCATION_UNKNOWN};
    /* A rule that gives a value is the default for the stack pointer of that other machine. */
    if (count == 0 || (steps == storage && steps[count - 1].atom == DW_OP_stack_value))
        return in_register(map, column, 0);
    if (count == 1 && steps[0].atom == DW_OP_regx)
        return in_register(map, steps[0].number, 0);
    if (steps != storage || steps[0].atom != DW_OP_call_frame_cfa)
        return (struct location){LOCATION_UNKNOWN};
    uint64_t offset = cfa.addend + (count > 1 ? steps[1].number : 0);
    return (struct location){LOCATION_MEMORY, cfa.base, .offset = (int32_t)offset};
}

static bool convert(const struct register_map *map, Dwarf_Frame *frame, struct unwind_rule *rule)
{
    Dwarf_Op *steps;
    size_t count;
    int return_column = dwarf_frame_info(frame, NULL, NULL, NULL);
    if (return_column < 0 || dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 ||
        steps[0].atom != DW_OP_bregx)
        return false;
    struct location cfa = in_register(map, steps[0].number, (int32_t)steps[0].number2);
    *rule = (struct unwind_rule){.return_address = saved_at(map, frame, cfa, return_column)};
    for (unsigned number = 0; number < map->count; number++)
        if (map->preserved & REGISTER(number))
            rule->registers[number] = saved_at(map, frame, cfa, dwarf_number(map, number));
    rule->registers[map->stack_pointer] = cfa;
    return cfa.kind != LOCATION_UNKNOWN;
}

bool cfi_rule_at(struct cfi *cfi, uint64_t address, struct unwind_rule *rule)
{
    Dwarf_Frame *frame = find_frame(&cfi->debug_frame, address);
    if (!frame)
        frame = find_frame(&cfi->eh_frame, address);
    bool found = frame && convert(cfi->registers, frame, rule);
    free(frame);
    return found;
}
