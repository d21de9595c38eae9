/* The adapter for libdw's types. */
#include "src/program/dwarf/types.h"

#include "src/program/dwarf/handles.h"

#include <dwarf.h>
#include <string.h>

/* The child with that tag whose name `path` starts with, unless it is only declared. */
static bool find_child(Dwarf_Die *parent, int tag, const char *path, Dwarf_Die *child)
{
    size_t length = strcspn(path, ".");
    for (int end = dwarf_child(parent, child); end == 0; end = dwarf_siblingof(child, child)) {
        const char *name = dwarf_tag(child) == tag ? dwarf_diename(child) : NULL;
        if (name && strncmp(name, path, length) == 0 && !name[length] &&
            !dwarf_hasattr(child, DW_AT_declaration))
            return true;
    }
    return false;
}

/* Replaces an entry with its type, past any typedefs and qualifiers. */
static bool take_type(Dwarf_Die *entry, Dwarf_Word *size)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), entry) &&
           dwarf_peel_type(entry, entry) == 0 && dwarf_aggregate_size(entry, size) == 0;
}

static bool add_offset(Dwarf_Die *member, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count;
    /* A constant comes as the expression that DWARF 2 has in its place. */
    if (dwarf_getlocation(dwarf_attr(member, DW_AT_data_member_location, &attribute), &steps,
                          &count) != 0 ||
        count != 1 || steps[0].atom != DW_OP_plus_uconst)
        return false;
    *offset += steps[0].number;
    return true;
}

static bool follow_path(Dwarf_Die type, const char *path, struct member *member)
{
    *member = (struct member){0};
    for (Dwarf_Die entry; (path = strchr(path, '.')); type = entry) {
        Dwarf_Word element;
        if (dwarf_tag(&type) == DW_TAG_array_type &&
            (!take_type(&type, &element) || element != member->size))
            return false;
        if (!find_child(&type, DW_TAG_member, ++path, &entry) ||
            !add_offset(&entry, &member->offset) || !take_type(&entry, &member->size))
            return false;
    }
    member->is_pointer = dwarf_tag(&type) == DW_TAG_pointer_type;
    return true;
}

bool dwarf_find_member(const struct image *image, const char *path, struct member *member)
{
    Dwarf *dwarf = image_dwarf(image);
    Dwarf_Die root, structure;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        if (find_child(&root, DW_TAG_structure_type, path, &structure) &&
            follow_path(structure, path, member))
            return true;
    return false;
}
